package judge

// Auditor is an Observer that is also told each time that a rule has held, for the rules that not every trace lets the judge apply.
type Auditor interface {
	Held(rule string)
}

// held tells the auditors of a rule, if it was applied.
func (s *Switch) held(rule string, applied bool) {
	for _, o := range s.observers {
		if a, ok := o.(Auditor); ok && applied {
			a.Held(rule)
		}
	}
}
