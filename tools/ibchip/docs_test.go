package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the output that the README and docs show")

// prelude runs before each block. Go commands other than running ibchip would be
// slow, or run this test again, so they only have their package paths checked.
const prelude = `set -e -o pipefail
go() {
	if [[ $1 == run && $2 == ./tools/ibchip ]]; then
		ibchip "${@:3}"
		return
	fi
	local arg
	for arg; do
		[[ $arg != ./* || -e $REPOSITORY/${arg%...} ]] || { echo "no package $arg"; return 1; }
	done
}
`

// block is a fenced block of a page. docs/internals/testing.md lists the words that may follow its language.
type block struct {
	language   string
	words      map[string]string
	line       int
	start, end int // of its text in the page
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)([^\\n]*)\\n(.*?)^ *```$")

func blocksOf(page string) []block {
	var blocks []block
	for _, m := range fence.FindAllStringSubmatchIndex(page, -1) {
		b := block{page[m[2]:m[3]], map[string]string{}, 1 + strings.Count(page[:m[0]], "\n"), m[6], m[7]}
		for word := range strings.FieldsSeq(page[m[4]:m[5]]) {
			key, value, _ := strings.Cut(word, "=")
			b.words[key] = value
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (b block) has(word string) bool {
	_, found := b.words[word]
	return found
}

// requireTool skips the test if a program is missing, except where CI has promised it.
func requireTool(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		require.Empty(t, os.Getenv("IBCHIP_REQUIRE_TOOLS"), "%v", err)
		t.Skip(err)
	}
}

func TestDocs(t *testing.T) {
	requireTool(t, "bash")
	repository, err := filepath.Abs("../..")
	require.NoError(t, err)
	pages, err := filepath.Glob(filepath.Join(repository, "docs", "*", "*.md"))
	pages = append(pages, filepath.Join(repository, "docs", "timing.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			followPage(t, repository, page)
		})
	}
}

var wallTime = regexp.MustCompile(`cycles in \d+\.\d+ s`)

// followPage does what a reader would, from top to bottom, in an empty folder.
func followPage(t *testing.T, repository, path string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	page, folder := string(data), t.TempDir()
	var (
		printed string
		updated strings.Builder
		copied  int
	)
	for _, b := range blocksOf(page) {
		text, where := page[b.start:b.end], fmt.Sprintf("%s:%d", filepath.Base(path), b.line)
		for word := range b.words {
			require.Contains(t, []string{"skip", "exit", "file", "output"}, word, where)
		}
		require.NotContains(t, []string{"bash", "shell", "console"}, b.language, "%s: fence commands as sh", where)
		switch {
		case b.has("file"):
			require.NoError(t, os.WriteFile(filepath.Join(folder, b.words["file"]), []byte(text), 0o600), where)
		case b.language == "sh" && !b.has("skip"):
			if strings.Contains(text, "iverilog ") {
				requireTool(t, "iverilog")
			}
			cmd := exec.Command("bash", "-c", prelude+text)
			cmd.Dir, cmd.Env = folder, append(os.Environ(), "REPOSITORY="+repository, "TMPDIR="+folder)
			output, err := cmd.CombinedOutput()
			require.NotNil(t, cmd.ProcessState, "%s: %v", where, err)
			printed = string(output)
			status, _ := strconv.Atoi(b.words["exit"])
			require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s:\n%s\n%s", where, text, printed)
		case b.has("output"):
			shown, actual := wallTime.ReplaceAllString(text, ""), wallTime.ReplaceAllString(printed, "")
			if !*update {
				assert.Equal(t, shown, actual, "%s is stale; refresh it with: go test ./tools/ibchip -run Docs -update", where)
			} else if shown != actual {
				updated.WriteString(page[copied:b.start] + printed)
				copied = b.end
			}
		}
	}
	if copied > 0 {
		require.NoError(t, os.WriteFile(path, []byte(updated.String()+page[copied:]), 0o600))
	}
}
