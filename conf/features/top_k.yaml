k: 10
max_categories: 200
