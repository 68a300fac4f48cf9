package sweep

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ibchip/ibchip/internal/outfile"
)

// saveScript writes the script of a task into dir, and returns its absolute path. Users' text appears
// only as quoted words after the first command, where sbatch has stopped looking for directives.
func (a Array) saveScript(dir string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if strings.Contains(dir, `\`) {
		return "", fmt.Errorf("no Slurm log can be kept under %q, which has a backslash; give --out another folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	script := "#!/bin/sh\n# One shard of an ibchip sweep.\nset -eu\ncd " + quote(here) + "\nexec"
	for _, word := range a.Command {
		script += " " + quote(word) + " \\\n "
	}
	script += fmt.Sprintf(` --jobs "${SLURM_CPUS_PER_TASK:-1}" --shard "$SLURM_ARRAY_TASK_ID/%d"`, a.Shards)
	if a.Stdin != nil {
		input := filepath.Join(dir, "stdin.yaml")
		if err := save(input, a.Stdin); err != nil {
			return "", err
		}
		script += " <" + quote(input)
	}
	// Named by content, so that another process with other options cannot swap it.
	path := filepath.Join(dir, "job-"+digest(script)[:8]+".sh")
	return path, save(path, []byte(script+"\n"))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func save(path string, data []byte) error {
	return outfile.Write(path, outfile.Guard{}, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
