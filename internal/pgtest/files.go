package pgtest

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Copy returns a copy of a data directory, with its own copies of the
// tablespaces and without postmaster.pid, for a test to damage.
func Copy(t testing.TB, dataDir string) string {
	t.Helper()
	home := TempDir(t)
	copied := filepath.Join(home, "data")
	must(t, copyCluster(dataDir, copied, home))
	return copied
}

// copyCluster copies a folder with its times, as cp -a does. Each folder that a link leads to is copied into linkHome.
func copyCluster(from, to, linkHome string) error {
	if err := copyEntries(from, to, linkHome); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(to), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		original, err := os.Stat(filepath.Join(from, name))
		if err != nil {
			return err
		}
		return os.Chtimes(filepath.Join(to, name), time.Time{}, original.ModTime())
	})
}

func copyEntries(from, to, linkHome string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil || name == "postmaster.pid":
			return err
		case entry.IsDir():
			err = os.MkdirAll(target, 0o700)
		case entry.Type() == fs.ModeSymlink:
			err = copyLinked(source, target, linkHome)
		default:
			err = copyFile(source, target)
		}
		return errors.Join(err, giveToServer(target))
	})
}

func copyLinked(link, newLink, linkHome string) error {
	dir, err := os.MkdirTemp(linkHome, "linked")
	if err != nil {
		return err
	}
	return errors.Join(copyCluster(link, dir, linkHome), os.Symlink(dir, newLink))
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.Join(err, in.Close())
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, in.Close(), out.Close())
}

// Fingerprint digests the names, modes, modification times and bytes of
// everything under dir, following links such as those to tablespaces.
func Fingerprint(t testing.TB, dir string) string {
	t.Helper()
	digest := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	must(t, digestPath(digest, dir, "."))
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func digestPath(digest hash.Hash, root, name string) error {
	path := filepath.Join(root, name)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	digest.Write(fmt.Appendf(nil, "%q %v %d %d\n", name, info.Mode(), info.ModTime().UnixNano(), info.Size()))
	if !info.IsDir() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(digest, file)
		return errors.Join(err, file.Close())
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		err = errors.Join(err, digestPath(digest, root, filepath.Join(name, entry.Name())))
	}
	return err
}
