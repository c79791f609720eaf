# Months until a customer leaves. Those who have not left are censored.
_target_: aucopt.load_bundled
table: churn_times
target: months
event: churn
positive: "Yes"
