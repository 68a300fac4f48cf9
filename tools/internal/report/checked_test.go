package report

import _ "github.com/ibchip/ibchip/internal/testenv/checked"
