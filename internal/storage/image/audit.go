package image

import (
	"cmp"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/fetched"
	"github.com/pgsift/pgsift/internal/storage/manifest"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Backups returns, oldest first, all of a repository's or the one that was asked for. A lone copy gives one with no label.
func (p *Place) Backups() ([]repository.Backup, error) {
	if p.local != nil {
		return []repository.Backup{{}}, nil
	}
	r := p.repository
	all, err := r.Backups(r.options.Context)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 || strings.EqualFold(r.Label, "latest") || r.options.Backup != "" && !slices.ContainsFunc(all, r.isNamed) {
		return r.usable()
	}
	if r.options.Backup != "" || r.Label != "" && !r.isStandIn {
		all = slices.DeleteFunc(all, func(b repository.Backup) bool { return !r.isNamed(b) })
	}
	slices.SortFunc(all, func(a, b repository.Backup) int { return -newestFirst(a, b) })
	return all, nil
}

// IsDamage reports whether an error shows that what is stored is wrong or incomplete, and not just out of reach.
func (p *Place) IsDamage(err error) bool {
	isDistant := p.repository != nil && p.repository.store.traffic != nil
	if isDistant && sqlstate.Is(err, sqlstate.IOError) {
		return repository.IsLost(err)
	}
	return overlay.IsSalvageable(err)
}

// Copy is one backup, or a lone copy of a cluster, opened to be checked.
type Copy struct {
	place   *Place
	cluster *cluster
}

// OpenCopy opens one of Backups. Close it before the Place.
func (p *Place) OpenCopy(b repository.Backup) (c *Copy, err error) {
	c = &Copy{place: p, cluster: p.local}
	if p.local == nil {
		c.cluster, err = p.repository.openBackup(b)
	}
	return c, err
}

// Close frees what was fetched of the backup.
func (c *Copy) Close() error {
	if c.cluster == c.place.local {
		return nil
	}
	return c.cluster.close()
}

// AuditFiles holds every stored file to what the backup's tool recorded. It returns what that cannot vouch for, or "".
func (c *Copy) AuditFiles(audit manifest.Audit) (unproven string, err error) {
	r := c.place.repository
	if r == nil {
		if _, err := c.cluster.files.Size(backup.LabelFile); source.IsMissing(err) && !c.isBackupWithoutLabel() {
			return "", nil
		}
		return audit.Run(c.cluster.files)
	}
	tree, err := r.Files(r.options.Context, c.cluster.label)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	switch tree := tree.(type) {
	case repository.Inventory:
		return "", r.auditInventory(tree, audit)
	case repository.Layered:
		return r.auditLayers(tree.Layers(), audit)
	}
	return audit.Run(c.cluster.files)
}

// isBackupWithoutLabel tells a backup that has lost its label from a cluster that was restored from it, and has run since.
func (c *Copy) isBackupWithoutLabel() bool {
	text, _ := c.cluster.files.ReadFile(backup.ManifestFile) // Most copies have none.
	m, err := backup.DecodeManifest(text)
	return err == nil && m.Start == c.cluster.control.Redo && c.cluster.control.MinRecovery == 0
}

type borrowedTree struct{ repository.Tree }

func (borrowedTree) Close() error { return nil }

// auditLayers leaves out those that an earlier Copy has checked.
func (r *Repository) auditLayers(layers []repository.Tree, audit manifest.Audit) (unproven string, _ error) {
	if r.Label == "" || r.isStandIn {
		layers = layers[:1]
	}
	for _, layer := range layers {
		files := fetched.Backup(r.options.demand, borrowedTree{layer}, r.store.fetching(r.path, r.options))
		lacks, err := audit.Run(files)
		if err := errors.Join(err, files.Close()); err != nil {
			return "", err
		}
		unproven = cmp.Or(unproven, lacks)
	}
	return unproven, nil
}

func (r *Repository) auditInventory(tree repository.Inventory, audit manifest.Audit) error {
	ctx := r.options.Context
	names, err := tree.Names(ctx, audit.SizesOnly)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(max(runtime.GOMAXPROCS(0), 4))
	for _, name := range names {
		group.Go(func() error {
			size, err := tree.Prove(ctx, name, audit.SizesOnly)
			return audit.Checked(name, size, err)
		})
	}
	return group.Wait()
}

// Line identifies WAL that several backups share.
type Line struct {
	SystemID uint64
	Timeline uint32
}

// WALAudit is one reading of the WAL from a Copy's start to the end.
type WALAudit struct {
	// HeadersOnly reads only the first record of each segment.
	HeadersOnly bool
	// Walked has the lines that have been read from an older backup on. It says whether each was unbroken.
	Walked map[Line]bool
	// Broken is told of each gap, and of an end that is known not to be the real one.
	Broken func(error)
}

// AuditWAL reports whether the WAL is unbroken.
func (c *Copy) AuditWAL(audit WALAudit) (isUnbroken bool, _ error) {
	start, log, err := c.cluster.openLog()
	if err != nil {
		return false, err
	}
	redo, first, err := start.Reach(log)
	if err := cmp.Or(log.CheckArchives(), err); err != nil {
		return false, err
	}
	line := Line{log.SystemID(), log.Timeline()}
	isShared := c.place.repository != nil && c.place.repository.hasArchive(c.cluster.label)
	if audit.Walked[line] && isShared {
		return true, nil
	}
	isUnbroken = true
	noteGap := func(gap wal.Gap) {
		if gap.To > redo {
			isUnbroken = false
			audit.Broken(sqlstate.Corrupt("the WAL has a gap from %s to %s: %s", gap.From, gap.To, gap.Reason))
		}
	}
	var end wal.End
	hasCheckpoint := false
	if audit.HeadersOnly {
		hasCheckpoint = first != math.MaxUint64 && log.HasRecordAt(start.Checkpoint())
		end, err = log.WalkHeaders(redo, noteGap)
	} else {
		end, err = log.WalkFrom(redo, func(r *walrecord.Record) error {
			hasCheckpoint = hasCheckpoint || r.Start == start.Checkpoint()
			c.cluster.options.Progress(checkingWAL, int64(max(r.Start, redo)-redo), 0)
			return nil
		}, noteGap)
		c.cluster.options.Progress(checkingWAL, 0, 0)
	}
	switch {
	case err != nil:
		return false, err
	case end.IsLoss():
		isUnbroken = false
		audit.Broken(end.Refusal())
	case !hasCheckpoint && isUnbroken:
		isUnbroken = false
		audit.Broken(sqlstate.Corrupt("the WAL lacks the checkpoint at %s, or what follows it, so no server would start", start.Checkpoint()))
	}
	audit.Walked[line] = isUnbroken
	return isUnbroken, nil
}

const checkingWAL = "checking the WAL"

func (r *Repository) hasArchive(label string) bool {
	archive, _ := r.Archive(r.options.Context, label) // To open the log has reported any failure.
	return archive != nil
}

// Latest returns the cluster at the end of its WAL.
func (c *Copy) Latest() (source.Source, error) { return c.own(c.cluster.at(moment.Moment{})) }

// Earliest returns the cluster as soon as its files are consistent.
func (c *Copy) Earliest() (source.Source, error) {
	reason, err := source.WhyNotWhole(c.cluster.files, c.cluster.control)
	if err != nil || reason == "" {
		return c.own(c.cluster.asStopped(nil), err)
	}
	base, err := c.cluster.openBase()
	if err != nil {
		return nil, err
	}
	style, err := c.cluster.options.Style(c.cluster.files)
	if err != nil {
		return nil, err
	}
	replayed, err := base.At(overlay.Options{Earliest: true, ShowTime: TimePrinter(style)})
	c.cluster.options.Progress(indexing, 0, 0)
	if err != nil {
		return nil, err
	}
	return c.own(&Image{Source: replayed, Reached: replayed.Reached(), cluster: c.cluster}, nil)
}

func (c *Copy) own(image *Image, err error) (source.Source, error) {
	if err != nil {
		return nil, err
	}
	image.Place = c.place
	return image, nil
}
