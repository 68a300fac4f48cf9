package tools

import (
	"go/types"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// Another module cannot import a package under internal, so it can name such a type only through an alias.
func TestEveryTypeInAPublicSignatureCanBeNamed(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: ".."}, "./...")
	require.NoError(t, err)
	a := &api{nameable: map[*types.TypeName]bool{}, seen: map[types.Type]bool{}}
	var exported []types.Object
	for _, p := range loaded {
		if strings.Contains(p.PkgPath, "/internal") {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				exported = append(exported, object)
			}
		}
	}
	for _, object := range exported {
		_, isType := object.(*types.TypeName)
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && isType {
			a.nameable[named.Obj()] = true
		}
	}
	for _, object := range exported {
		a.walk(object.Pkg().Name()+"."+object.Name(), object.Type())
	}
	assert.Greater(t, len(a.seen), 500, "the walk has missed most of the API")
	assert.Empty(t, a.hidden)
}

type api struct {
	nameable map[*types.TypeName]bool
	seen     map[types.Type]bool
	hidden   []string
}

// walk follows all that a user can reach from a type.
func (a *api) walk(path string, t types.Type) {
	t = types.Unalias(t)
	if a.seen[t] {
		return
	}
	a.seen[t] = true
	switch t := t.(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			a.walk(path, argument)
		}
		if name := t.Obj(); name.Pkg() == nil || !strings.HasPrefix(name.Pkg().Path(), module) {
			return
		} else if !a.nameable[name] {
			a.hidden = append(a.hidden, path+" has "+t.String())
		}
		walkExported(a, path, t.Methods())
		a.walk(path, t.Underlying())
	case *types.Struct:
		walkExported(a, path, t.Fields())
	case *types.Interface:
		walkExported(a, path, t.Methods())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			a.walk(path, v.Type())
		}
	case *types.Map:
		a.walk(path, t.Key())
		a.walk(path, t.Elem())
	case interface{ Elem() types.Type }:
		a.walk(path, t.Elem())
	}
}

func walkExported[T types.Object](a *api, path string, members iter.Seq[T]) {
	for member := range members {
		if member.Exported() {
			a.walk(path+"."+member.Name(), member.Type())
		}
	}
}
