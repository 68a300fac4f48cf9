package bench

// AsWritten returns the scenario as JSON, with only the keys that its text and overrides gave.
// The paths of the files that it reads are absolute, so it is the same scenario wherever it is saved.
func (s *Scenario) AsWritten() ([]byte, error) { return s.source.AsWritten(s.Files()) }
