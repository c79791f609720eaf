# The three species of iris.
_target_: aucopt.load_bundled
table: iris_species
target: species
multi_class: ovr
