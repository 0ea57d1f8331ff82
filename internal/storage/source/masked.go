package source

import (
	"io/fs"
	"slices"
)

// masked is Files under other names.
type masked struct {
	Files
	rename func(name string) (stored string, exists bool)
}

// Renamed returns files in which each name stands for the one that rename gives, or is missing.
func Renamed(files Files, rename func(name string) (stored string, exists bool)) Files {
	return &masked{files, rename}
}

// Without returns the files less some.
func Without(files Files, names ...string) Files {
	return Renamed(files, func(name string) (string, bool) { return name, !slices.Contains(names, name) })
}

func under[T any](m *masked, name string, use func(stored string) (T, error)) (result T, _ error) {
	stored, exists := m.rename(name)
	if !exists {
		return result, FileError(m.Files.Path(stored), fs.ErrNotExist)
	}
	return use(stored)
}

func (m *masked) Path(name string) string {
	stored, _ := m.rename(name)
	return m.Files.Path(stored)
}

func (m *masked) ReadDir(name string) ([]string, error) { return under(m, name, m.Files.ReadDir) }
func (m *masked) ReadFile(name string) ([]byte, error)  { return under(m, name, m.Files.ReadFile) }
func (m *masked) Size(name string) (int64, error)       { return under(m, name, m.Files.Size) }
func (m *masked) Open(name string) (File, error)        { return under(m, name, m.Files.Open) }
