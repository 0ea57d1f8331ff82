package conn

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
)

const (
	// maxWarnings is the most warnings that a connection gives once each.
	maxWarnings = 1000
	// maxQueuedLosses is the most losses that wait for a query's next batch. The rest are only counted.
	maxQueuedLosses = 200_000
)

// inbox holds what a query's workers leave for the connection's own goroutine.
type inbox struct {
	// These spare the usual statement the lock.
	hasWarnings, hasRequests atomic.Bool

	mu       sync.Mutex
	warnings []*sqlstate.Error
	unlisted int
	warned   map[string]bool
	requests []request
}

// request is a call of set_config.
type request struct {
	parameter *guc.Parameter
	value     string
	local     bool
}

// warnOnce queues a warning, unless the connection has had it already.
func (c *Conn) warnOnce(warning *sqlstate.Error) {
	in := &c.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.warned == nil {
		in.warned = map[string]bool{}
	}
	if !in.warned[warning.Message] && len(in.warned) < maxWarnings {
		in.warned[warning.Message], in.warnings = true, append(in.warnings, warning)
		in.hasWarnings.Store(true)
	}
}

// warnOfLoss queues a warning that each statement gives anew.
func (c *Conn) warnOfLoss(loss *sqlstate.Error) {
	in := &c.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.warnings) < maxQueuedLosses {
		in.warnings = append(in.warnings, loss)
	} else {
		in.unlisted++
	}
	in.hasWarnings.Store(true)
}

func (c *Conn) deliverWarnings(sink Sink) {
	in := &c.inbox
	if !in.hasWarnings.Load() {
		return
	}
	in.mu.Lock()
	warnings := in.warnings
	if in.unlisted > 0 {
		warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "%d more losses are not listed", in.unlisted))
	}
	in.warnings, in.unlisted = nil, 0
	in.hasWarnings.Store(false)
	in.mu.Unlock()
	for _, warning := range warnings {
		c.warn(sink, warning)
	}
}

func (c *Conn) warn(sink Sink, warning *sqlstate.Error) {
	if warning.Raised != nil || c.settings.MessageLevel() != "error" {
		sink.Warn(sqlstate.From(c.db.Codec().Error(warning)))
	}
}

func (in *inbox) takeRequests() (requests []request) {
	if in.hasRequests.Load() {
		in.mu.Lock()
		defer in.mu.Unlock()
		requests, in.requests = in.requests, nil
		in.hasRequests.Store(false)
	}
	return requests
}

func (c *Conn) applyRequests() error {
	for _, r := range c.inbox.takeRequests() {
		if err := c.setParameter(r.parameter, r.value, r.local); err != nil {
			return err
		}
	}
	return nil
}

// session is a connection as the functions of one statement see it.
type session struct {
	conn     *Conn
	settings *guc.Settings
}

func (s session) User() string { return s.conn.User() }

func (s session) SessionUser() string { return s.conn.User() }

func (s session) ProcessID() int32 { return s.conn.processID }

func (s session) Descriptors() *sysfunc.Descriptors { return &s.conn.transaction.descriptors }

// current returns a copy of the settings with what the statement has asked for so far.
func (s session) current() *guc.Settings {
	in, copied := &s.conn.inbox, *s.settings
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, r := range in.requests {
		_ = r.parameter.Set(&copied, r.value) // SetSetting has checked it.
	}
	return &copied
}

func (s session) Setting(name string) (string, error) {
	current := s.current()
	p, err := current.FindParameter(name, false)
	if err != nil {
		return "", err
	}
	shown := p.Value(current)
	return shown.Text, shown.Doubt
}

func (s session) Settings() []sysfunc.Setting {
	var all []sysfunc.Setting
	current := s.current()
	for _, key := range slices.Sorted(maps.Keys(guc.Parameters())) {
		p := guc.Parameters()[key]
		shown := func(v guc.Value) *string {
			if v.Doubt != nil {
				return nil
			}
			return new(p.Quantity.InBase(v.Text))
		}
		all = append(all, sysfunc.Setting{
			Name: p.Name, Value: shown(p.Value(current)), Initial: shown(p.Initial(s.conn.initial)),
			Unit: p.Quantity.BaseUnit(), Description: p.Description, Type: p.Kind, ReadOnly: p.IsReadOnly(),
		})
	}
	return all
}

func (s session) SetSetting(name, text string, local bool) (string, error) {
	current := s.current()
	p, err := current.FindWritable(name)
	if err == nil {
		err = p.Set(current, text)
	}
	if err == nil {
		// The result shows all of a DateStyle, of which the text may have given half.
		err = p.Value(current).Doubt
	}
	if err != nil {
		return "", err
	}
	in, shown := &s.conn.inbox, p.Get(current)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.requests = slices.DeleteFunc(in.requests, func(r request) bool { return r.parameter.Name == p.Name && (r.local || !local) })
	in.requests = append(in.requests, request{p, shown, local})
	in.hasRequests.Store(true)
	return shown, nil
}
