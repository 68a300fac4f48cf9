package tools

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingText = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(prose string) (anchors []string) {
	seen := map[string]int{}
	for _, heading := range headingText.FindAllStringSubmatch(prose, -1) {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		seen[anchor]++
		if seen[anchor] > 1 {
			anchor += "-" + strconv.Itoa(seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	root := os.DirFS("..")
	pages, err := fs.Glob(root, "docs/*/*.md")
	pages = append(pages, "docs/timing.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	prose, anchors := map[string]string{}, map[string][]string{}
	for _, page := range append(pages, "README.md") {
		text, err := fs.ReadFile(root, page)
		require.NoError(t, err)
		prose[page] = fencedCode.ReplaceAllString(string(text), "")
		anchors[page] = anchorsOf(prose[page])
	}
	for _, page := range pages {
		assert.Contains(t, prose["README.md"], "]("+page+")", "the README lists every page")
	}
	for page, text := range prose {
		for _, link := range linkTarget.FindAllStringSubmatch(inlineCode.ReplaceAllString(text, ""), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			target := page
			file, anchor, anchored := strings.Cut(link[1], "#")
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			_, err := fs.Stat(root, target)
			if assert.NoError(t, err, "%s links to %s", page, link[1]) && anchored {
				assert.Contains(t, anchors[target], anchor, "%s links to %s", page, link[1])
			}
		}
	}
}
