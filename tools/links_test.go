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
	pagePath    = regexp.MustCompile(`\bdocs/[\w/-]+\.md\b`)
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

// filesUnder lists the repository's files in a folder, and in those below it, whose names end as given.
func filesUnder(t *testing.T, folder, ending string) (files []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(".."), folder, func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ending) {
			files = append(files, name)
		}
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index, err := os.ReadFile("../docs/README.md")
	require.NoError(t, err)
	for _, page := range filesUnder(t, "docs", ".md") {
		link := "](" + strings.TrimPrefix(page, "docs/") + ")"
		assert.True(t, page == "docs/README.md" || strings.Contains(string(index), link), "docs/README.md does not list %s", page)
	}
}

func TestPagesThatGoFilesNameExist(t *testing.T) {
	for _, file := range filesUnder(t, ".", ".go") {
		source, err := os.ReadFile(path.Join("..", file))
		require.NoError(t, err)
		for _, page := range pagePath.FindAllString(string(source), -1) {
			assert.FileExists(t, path.Join("..", page), "%s names it", file)
		}
	}
}

func TestLinksResolve(t *testing.T) {
	root := os.DirFS("..")
	prose, anchors := map[string]string{}, map[string][]string{}
	for _, page := range append(filesUnder(t, "docs", ".md"), "README.md", "CHANGELOG.md") {
		text, err := fs.ReadFile(root, page)
		require.NoError(t, err)
		prose[page] = fencedCode.ReplaceAllString(string(text), "")
		anchors[page] = anchorsOf(prose[page])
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
