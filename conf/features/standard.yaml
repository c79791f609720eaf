max_categories: 200
