package churn

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// warmUpRuns goes past the fifth, after which a prepared statement may change to a generic plan.
	warmUpRuns = 8
	// overtime is how much longer than planned a measurement may take, for slow queries to finish.
	overtime = time.Minute
	// slowWarmUp ends the warm-up of a query that is too slow for warmUpRuns.
	slowWarmUp = 10 * time.Second
)

// Options say what to measure.
type Options struct {
	Workload *Workload
	// Duration is how long queries are timed. Warming up and watching memory take up to twice as long again.
	Duration time.Duration
	// MaxRetain bounds the free memory that a recommended setting lets a backend keep.
	MaxRetain int64
}

// Report is what one backend did, and what to do about it.
type Report struct {
	PID            uint32            `json:"backend_pid"`
	Allocator      string            `json:"allocator"`
	CurrentEnv     map[string]string `json:"current_env"`
	MemoryCgroup   string            `json:"memory_cgroup"`
	WorkMem        int64             `json:"work_mem_bytes"`
	MaxConnections int64             `json:"max_connections"`

	Queries   int64   `json:"queries"`
	LatencyMS float64 `json:"latency_ms"`
	// SystemShare is the kernel's part of the backend's processor time.
	SystemShare float64 `json:"system_time_share"`
	IdleBytes   int64   `json:"idle_anonymous_bytes"`
	Faults      float64 `json:"faults_per_query"`
	// ChurnFaults estimates those on memory that the allocator gave back, and SharedFaults those on shared memory and files.
	ChurnFaults  float64 `json:"churn_faults_per_query"`
	SharedFaults float64 `json:"shared_faults_per_query"`
	// ChurnBytes is how far the heap shrinks after a query.
	ChurnBytes int64 `json:"churn_bytes"`

	Verdict string `json:"verdict"`
	// RecommendedEnv is empty, and the settings are nil, if there is nothing to gain.
	RecommendedEnv map[string]string `json:"recommended_env"`
	Recommended    *Setting          `json:"recommended"`
	FromWorkMem    *Setting          `json:"from_work_mem"`
}

// Measure repeats a workload on a live server of this host.
func Measure(ctx context.Context, conninfo string, options Options) (*Report, error) {
	if err := checkSystem(); err != nil {
		return nil, err
	}
	config, err := parseConninfo(conninfo)
	if err != nil {
		return nil, err
	}
	return measure(ctx, config, options)
}

func measure(ctx context.Context, config *pgconn.Config, options Options) (*Report, error) {
	limit := 3*options.Duration + overtime
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	r := &Report{}
	err := withBackend(ctx, config, func(conn *pgconn.PgConn, _ *process) error { return r.survey(ctx, conn, options.Workload) })
	if err == nil {
		err = withBackend(ctx, config, func(conn *pgconn.PgConn, backend *process) error { return r.observe(ctx, conn, backend, options) })
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, sqlstate.Errorf(sqlstate.QueryCanceled, "the measurement did not finish within %v", limit).
			WithHint("Raise --duration, or check whether the query waits for a lock.")
	case err != nil:
		return nil, err
	}
	r.advise(options.MaxRetain)
	return r, nil
}

func withBackend(ctx context.Context, config *pgconn.Config, work func(*pgconn.PgConn, *process) error) error {
	conn, err := connect(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }() // There is nothing to commit.
	backend, err := findBackend(ctx, conn)
	if err != nil {
		return err
	}
	return errors.Join(work(conn, backend), backend.Close())
}

// survey has the catalog queries, which must not run on the backend that is measured.
func (r *Report) survey(ctx context.Context, conn *pgconn.PgConn, w *Workload) (err error) {
	if err := w.checkFunctions(ctx, conn); err != nil {
		return err
	}
	if _, err := newSession(ctx, conn, w); err != nil {
		return err
	}
	if r.WorkMem, err = integer(ctx, conn, "SELECT pg_catalog.pg_size_bytes(pg_catalog.current_setting('work_mem'))"); err != nil {
		return err
	}
	r.MaxConnections, err = integer(ctx, conn, "SHOW max_connections")
	return err
}

func (r *Report) observe(ctx context.Context, conn *pgconn.PgConn, backend *process, options Options) error {
	r.PID = conn.PID()
	if err := backend.describe(r); err != nil {
		return err
	}
	s, err := newSession(ctx, conn, options.Workload)
	if err != nil {
		return err
	}
	m := meter{s, backend}
	if err := m.warmUp(ctx, options.Duration); err != nil {
		return err
	}
	timed, err := m.repeat(ctx, options.Duration)
	if err != nil {
		return err
	}
	swing, err := m.watch(ctx, options.Duration/4)
	if err != nil {
		return err
	}
	status, err := backend.status()
	r.IdleBytes = status.number("RssAnon")
	r.attribute(timed, swing, status.number("VmPeak")-status.number("VmSize"))
	return err
}

// attribute divides the faults by their cause, which the kernel does not count.
func (r *Report) attribute(timed interval, s swing, belowPeakBytes int64) {
	queries := float64(timed.queries)
	r.Queries, r.LatencyMS, r.Faults = timed.queries, timed.elapsed.Seconds()*1000/queries, float64(timed.faults)/queries
	r.SystemShare = float64(timed.systemTicks) / float64(max(timed.systemTicks+timed.userTicks, 1))

	// One fault can map many shared pages, so these are upper bounds on the faults that are not churn.
	shared := float64(max(timed.growth.shared, 0))/queries + s.meanShared
	kept := float64(max(timed.growth.anonymous, 0)) / queries
	// What is seen to be returned is a lower bound on churn.
	r.ChurnFaults = min(r.Faults, max(r.Faults-shared-kept, s.meanAnonymous))
	// The samples may all miss a short peak, but the heap was never higher than the kernel's record.
	r.ChurnBytes = max(s.largest*pageBytes, min(int64(r.ChurnFaults)*pageBytes, belowPeakBytes))
	if r.ChurnBytes == 0 {
		r.ChurnFaults = 0
	}
	r.SharedFaults = min(shared, r.Faults-r.ChurnFaults)
}

type meter struct {
	session *session
	backend *process
}

// interval is what changed over some runs.
type interval struct {
	counters
	growth  footprint
	queries int64
	elapsed time.Duration
}

// repeat runs the workload at least once.
func (m meter) repeat(ctx context.Context, duration time.Duration) (interval, error) {
	var i interval
	before, countersErr := m.backend.counters()
	small, err := m.backend.footprint()
	err = errors.Join(countersErr, err)
	for start := time.Now(); err == nil && i.elapsed <= duration; i.elapsed = time.Since(start) {
		err = m.session.run(ctx)
		i.queries++
	}
	if err != nil {
		return i, err
	}
	after, countersErr := m.backend.counters()
	large, err := m.backend.footprint()
	i.counters = counters{after.faults - before.faults, after.userTicks - before.userTicks, after.systemTicks - before.systemTicks}
	i.growth = large.minus(small)
	return i, errors.Join(countersErr, err)
}

func (f footprint) minus(g footprint) footprint {
	return footprint{f.anonymous - g.anonymous, f.shared - g.shared, f.heap - g.heap}
}

// warmUp ends when the backend has stopped touching new shared buffers, or when its time is up.
func (m meter) warmUp(ctx context.Context, duration time.Duration) error {
	var runs int64
	for start := time.Now(); ; {
		i, err := m.repeat(ctx, duration/8)
		runs += i.queries
		elapsed := time.Since(start)
		settled := i.growth.shared < i.queries || elapsed > duration*3/2
		if err != nil || settled && (runs >= warmUpRuns || elapsed > slowWarmUp) {
			return err
		}
	}
}

// swing tells how many pages a backend has during a query, but no longer after it.
type swing struct {
	meanAnonymous, meanShared float64
	largest                   int64
}

// watch samples memory as fast as it can, which is why these runs are not timed.
func (m meter) watch(ctx context.Context, duration time.Duration) (s swing, err error) {
	runs := 0.0
	for start := time.Now(); time.Since(start) <= duration || runs == 0; runs++ {
		peak, err := m.peakOfRun(ctx)
		idle, idleErr := m.backend.footprint()
		if err := errors.Join(err, idleErr); err != nil {
			return s, err
		}
		drop := peak.minus(idle)
		s.meanAnonymous += float64(max(drop.anonymous, 0))
		s.meanShared += float64(max(drop.shared, 0))
		s.largest = max(s.largest, drop.heap, drop.anonymous)
	}
	s.meanAnonymous /= runs
	s.meanShared /= runs
	return s, nil
}

func (m meter) peakOfRun(ctx context.Context) (peak footprint, err error) {
	sampling, stop := context.WithCancel(ctx)
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for sampling.Err() == nil {
			now, _ := m.backend.footprint() // The reading after the run reports any error.
			peak = footprint{max(peak.anonymous, now.anonymous), max(peak.shared, now.shared), max(peak.heap, now.heap)}
		}
	})
	err = m.session.run(ctx)
	stop()
	sampler.Wait()
	return peak, err
}
