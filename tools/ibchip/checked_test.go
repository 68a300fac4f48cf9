package main_test

import _ "github.com/ibchip/ibchip/internal/testenv/checked"
