package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// DecodeParams reads the params that a scenario gives an extension into a struct, as encoding/json does.
// It refuses a key that the struct lacks, and leaves the struct as it is if there are no params.
func DecodeParams(params json.RawMessage, into any) error {
	if params == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(params))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, isType := errors.AsType[*json.UnmarshalTypeError](err); isType {
		return fmt.Errorf("params.%s: it takes a value of type %s, and was given a %s", wrong.Field, wrong.Type.Kind(), wrong.Value)
	} else if err != nil {
		known, _ := json.Marshal(into) // a struct that can be read can be written
		return fmt.Errorf("params: %s; the keys are those of %s", strings.TrimPrefix(err.Error(), "json: "), known)
	}
	return nil
}
