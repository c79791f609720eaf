_target_: aucopt.data.datasets.bundled.load_bundled
table: churn_times
target: months
event: churn
positive: "Yes"
