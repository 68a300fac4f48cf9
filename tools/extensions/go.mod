module example.com/extensions

go 1.26.0
