scale: false
max_categories: 200
min_count: 6
