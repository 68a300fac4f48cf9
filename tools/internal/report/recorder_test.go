package report

import "testing"

func TestRecorderFollowsAnEngine(t *testing.T) {
	r, result, _ := recordRun(t.Context(), t, `
chip: {ports: 4, sharp: {memory: 32KiB}}
traffic: [{load: 0.3, messages: 5}]
collectives: [{op: allreduce, algorithm: sharp-sat, hosts: 0-3, size: 64KiB, skew: 2us}]`)
	assertAgreement(t, r, result)
}

func TestRecorderCountsOnlyMessagesThatWereAccepted(t *testing.T) {
	r, result, _ := recordRun(t.Context(), t, `
chip: {preset: edr36, ports: 4, lifetimes: {head_of_queue: 300ns}}
link: {fec: none, ber: 1e-5}
host: {buffer: 9KiB}
traffic: [{from: 0, to: 1, op: send, size: 8KiB}, {from: 2, to: 3, size: 8KiB}]
events: [{at: 10us, host_stall: 3}, {at: 14us, host_resume: 3}]
reliable: {timeout: 3us}
run: {warmup: 0us, duration: 30us}`)
	assertAgreement(t, r, result)
}
