package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
)

const tableHead = "\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n"

// Page returns the reference of all keys in Markdown: a table for each section, and then the defaults of version 1.
// Only TestKeysPageIsCurrent needs it.
func (f *Format) Page() string {
	var page strings.Builder
	var migration []string
	for _, section := range f.keys {
		var rows []string
		section.each("", func(path string, k *Key) {
			byDefault := k.otherwise
			if byDefault == "" {
				byDefault = fmt.Sprintf("`%v`", k.defaultValue())
			}
			if row := fmt.Sprintf("| `%s` | %s | %s | %s |\n", path, byDefault, k.syntax().Values, k.description()); !slices.Contains(rows, row) {
				rows = append(rows, row)
			}
			if row := fmt.Sprintf("| `%s` | `%s` |\n", path, k.version1); k.version1 != "" && !slices.Contains(migration, row) {
				migration = append(migration, row)
			}
		})
		if section.syntax == nil {
			fmt.Fprintf(&page, "\n## %s\n\n%s\n", section.name, section.description())
		}
		if rows != nil {
			page.WriteString(tableHead + strings.Join(rows, ""))
		}
	}
	page.WriteString("\n## Version 1\n\nA scenario that says `version: 1` has these defaults.\n\n| Key | Default |\n|---|---|\n")
	return page.String() + strings.Join(migration, "")
}

// each visits the values at and under a key in the order of their table, with the keys of items inside them.
func (k *Key) each(prefix string, visit func(path string, k *Key)) {
	path, inner := document.Join(prefix, k.name), k.section
	switch {
	case k.repeated:
		return
	case k.variety != nil:
		path, inner = path+".NAME", k.variety()
	case k.syntax != nil:
		visit(path, k)
		path, inner = path+"[]", itemKeys(k.syntax().Forms)
	}
	for _, key := range inner {
		key.each(path, visit)
	}
}

func itemKeys(forms []Form) Keys {
	for _, f := range forms {
		if f.Keys != nil {
			return f.Keys()
		}
		if keys := itemKeys(f.Items); keys != nil {
			return keys
		}
	}
	return nil
}
