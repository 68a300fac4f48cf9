package runs

import (
	"crypto/sha256"
	"io"
	"os"
)

// FileDigests has the digest of each file by its path, so that a file is read once however many scenarios name it.
type FileDigests map[string]string

// Of returns the digest of a file's content.
func (d FileDigests) Of(path string) (string, error) {
	if known, found := d[path]; found {
		return known, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	d[path] = string(hash.Sum(nil))
	return d[path], err
}
