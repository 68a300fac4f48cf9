package report

import "testing"

func TestRecorderFollowsAnEngine(t *testing.T) {
	r, result, _ := recordRun(t.Context(), t, `
chip: {ports: 4, sharp: {memory: 32KiB}}
traffic: [{load: 0.3, messages: 5}]
collectives: [{op: allreduce, algorithm: sharp-sat, hosts: 0-3, size: 64KiB, skew: 2us}]`)
	assertAgreement(t, r, result)
}
