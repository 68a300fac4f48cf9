package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// fold removes the differences in spelling that carry no meaning.
func fold(word string) string {
	return separators.Replace(strings.ToLower(strings.TrimSpace(word)))
}

// Nearest returns the candidate that word is most likely a slip for, or "".
func Nearest(word string, candidates []string) string {
	word = fold(word)
	if len(word) > MaxName {
		return ""
	}
	best, least := "", 2+len(word)/4
	for _, c := range candidates {
		distance := levenshtein.ComputeDistance(word, fold(c))
		if distance == 2 && anagrams(word, fold(c)) {
			distance = 1 // two letters were swapped
		}
		if distance < least {
			best, least = c, distance
		}
	}
	if best != "" || len(word) < 3 {
		return best
	}
	for _, c := range candidates {
		if len(c) >= 3 && (strings.Contains(word, fold(c)) || strings.Contains(fold(c), word)) {
			return c
		}
	}
	return ""
}

func anagrams(a, b string) bool {
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}

// OneOf is the remedy for a word that is none of the candidates.
func OneOf(word string, candidates []string) string {
	list := "use one of " + strings.Join(candidates, ", ")
	if near := Nearest(word, candidates); near != "" {
		return "did you mean " + near + "? Otherwise " + list
	}
	return list
}

// suggest is the remedy for a key that is unknown at this place. elsewhere lists the places where it is known.
func (s *shape) suggest(key, elsewhere string) string {
	if name, _, glued := strings.Cut(key, ":"); glued && s.keys[name] != nil {
		return "put a space after the colon"
	}
	if name, _, assigned := strings.Cut(key, "="); assigned && s.keys[strings.TrimSpace(name)] != nil {
		return "write key: value, not key=value"
	}
	if name, rest, dotted := strings.Cut(key, "."); dotted && s.keys[name] != nil && len(rest) <= MaxName {
		return fmt.Sprintf("dotted keys are for --set; in a file write %s: {%s: ...}", name, rest)
	}
	switch near := Nearest(key, s.names()); {
	case near != "" && (elsewhere == "" || fold(near) == fold(key)):
		return "did you mean " + near + "?"
	case near != "":
		return "did you mean " + near + ", or " + elsewhere + "?"
	case elsewhere != "":
		return "it belongs at another level: did you mean " + elsewhere + "?"
	}
	return "the keys here are " + strings.Join(s.names(), ", ")
}

// placesOf lists the dotted paths at which key is right.
func (f *Format) placesOf(key string) string {
	var places []string
	for _, path := range f.Paths(nil) {
		parts := strings.Split(path, ".")
		i := slices.IndexFunc(parts, func(p string) bool { return p != "NAME" && fold(p) == fold(key) })
		place := strings.Join(parts[:i+1], ".")
		if i >= 0 && !slices.ContainsFunc(f.Echoes, func(prefix string) bool { return strings.HasPrefix(place, prefix) }) {
			places = append(places, place)
		}
	}
	return strings.Join(slices.Compact(places), " or ")
}
