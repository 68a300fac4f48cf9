package scenario

type qos struct{}

func (r *resolver) readQoS() {
	for _, key := range []string{"fabric.opensm", "fabric.partitions"} {
		if v := r.root.get(key); v.given() {
			v.fail("this version of ibchip does not read it", "remove the key")
		}
	}
}
