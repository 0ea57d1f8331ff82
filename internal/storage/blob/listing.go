package blob

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
)

// page is part of a listing. A folder's key may end in a slash.
type page struct {
	objects []Object
	// next is the token of the next page, or "" for the last.
	next string
}

func (r *remote) List(ctx context.Context, folder, after string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		order := sorter{folders: map[string]bool{}}
		if folder != "" {
			order.prefix = folder + "/"
		}
		if after != "" {
			order.after = order.prefix + after
		}
		for token := ""; ; {
			p, err := retry(ctx, r, folder, func(ctx context.Context) (page, error) {
				return r.service.list(ctx, order.prefix, order.after, token)
			})
			if err != nil {
				yield(Object{}, err)
				return
			}
			ready, inOrder := order.add(p)
			if !inOrder || p.next != "" && p.next == token {
				yield(Object{}, r.explain(folder, &failure{reason: "the pages of its listing are out of order"}))
				return
			}
			for _, object := range ready {
				if !yield(object, nil) {
					return
				}
			}
			token = p.next
			if token == "" {
				return
			}
		}
	}
}

// sorter puts a listing in the order of its names. Stores sort a folder as if its name ended in
// a slash, so "base" comes after "base.tar", and may be on a later page.
type sorter struct {
	prefix, after string
	// folders has those seen, since some servers repeat them on each page.
	folders map[string]bool
	held    []Object
	// last is the key of the last entry given out.
	last string
	// unordered is set once the store has shown that it does not sort. All is then held to the end.
	unordered bool
}

// add returns the entries that nothing on a later page can come before.
func (s *sorter) add(p page) (ready []Object, inOrder bool) {
	var lastFile, lastFolder string
	for _, object := range p.objects {
		if object.IsFolder {
			object.Key = strings.TrimSuffix(object.Key, "/")
		}
		name, inside := strings.CutPrefix(object.Key, s.prefix)
		// Consoles make a folder as an object with no name.
		if !inside || name == "" || object.Key <= s.after || object.IsFolder && s.folders[name] {
			continue
		}
		if object.Key < s.last {
			return nil, false
		}
		if object.IsFolder {
			s.folders[name] = true
			lastFolder = max(lastFolder, name)
		} else {
			s.unordered = s.unordered || name < lastFile
			lastFile = name
		}
		s.held = append(s.held, object)
	}
	if s.unordered && p.next != "" {
		return nil, true
	}
	slices.SortStableFunc(s.held, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	n := len(s.held)
	if p.next != "" {
		limit := s.prefix + leastFolderAfter(cmp.Or(lastFile, lastFolder))
		for n > 0 && s.held[n-1].Key > limit {
			n--
		}
	}
	ready, s.held = s.held[:n], s.held[n:]
	if n > 0 {
		s.last = ready[n-1].Key
	}
	return ready, true
}

// leastFolderAfter returns the least name of a folder that a store could list after a name.
func leastFolderAfter(name string) string {
	for i := 1; i < len(name); i++ {
		if name[i] < '/' {
			return name[:i]
		}
	}
	return name
}
