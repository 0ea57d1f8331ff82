package overlay

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// IsSalvageable reports whether an error of a replay is about WAL or files that are lost or do not fit together.
func IsSalvageable(err error) bool {
	return source.IsDamage(err) || sqlstate.Is(err, sqlstate.ObjectNotInPrerequisiteState)
}

// overlook returns the proof that an answer may be wrong, unless the pass salvages. Then it counts as a loss.
func (p *pass) overlook(proof *sqlstate.Error) error {
	if p.salvage == nil {
		return source.WithSalvageHint(proof)
	}
	p.salvage.Losses = append(p.salvage.Losses, proof)
	return nil
}

// overlookLostWAL is overlook for proof that the files hold changes that the replay has not reached.
func (p *pass) overlookLostWAL(proof *sqlstate.Error) error {
	if p.salvage == nil {
		return p.overlook(proof)
	}
	p.salvage.LostWAL = true
	return p.overlook(sqlstate.From(AssumingLostWAL(proof)))
}

// AssumingLostWAL returns the loss for WAL that cannot be replayed.
func AssumingLostWAL(cause error) error {
	return source.Assuming(cause, "read the files as they lie, with any WAL that is left, so the changes in the lost WAL are missing or half done")
}

// replayRest goes on past every gap, since the files are not from one moment anyway.
func (p *pass) replayRest() error {
	all, err := p.base.store.All(func(*walindex.Index, walrecord.LSN) (bool, error) { return false, nil })
	if err != nil && !IsSalvageable(err) {
		return err
	}
	if err != nil || all.To <= p.reached {
		return nil
	}
	p.index = all
	p.forks.Clear()
	return p.replay(all.To)
}
