package scenario

import (
	"github.com/ibchip/ibchip/bench/internal/cost"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

func costKeys(m *cost.Model) schema.Keys {
	keys := schema.Keys{
		schema.Of("process", &m.Process, schema.Choices(cost.Processes), "It gives the coefficients their defaults").Default(string(cost.DefaultProcess)),
	}
	for c := range cost.Coefficients {
		d := c.Declaration()
		kind := schema.Number(d.Least, d.Most).Checked(func(schema.Value, float64) { m.Given[c] = true })
		keys = append(keys, schema.Of(d.Key, &m.Values[c], kind, d.Help).Otherwise("By process").Shown(func() bool { return m.Given[c] }))
	}
	return keys
}

func readCost(section schema.Value) cost.Model {
	var m cost.Model
	keys := costKeys(&m)
	keys.Pick("process").Read(section)
	m = cost.New(m.Process)
	keys.Read(section)
	return m
}
