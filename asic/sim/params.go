package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// DecodeParams reads the params that a scenario gives an extension into a struct, as encoding/json does.
// It refuses a key that the struct lacks, and leaves the struct as it is if there are no params.
func DecodeParams(params json.RawMessage, into any) error {
	if params == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(params))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("params: %w", err)
	}
	return nil
}
