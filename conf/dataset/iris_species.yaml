# The three species of iris.
_target_: aucopt.data.datasets.bundled.load_bundled
table: iris_species
target: species
multi_class: ovr
