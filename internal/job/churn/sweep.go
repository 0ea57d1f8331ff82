package churn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/datadir"
)

// SweepOptions say which cluster to copy, and how to measure the copy.
type SweepOptions struct {
	Options
	// Source is a stopped cluster. Database, BinDir and TempDir may be "".
	Source, Database, BinDir, TempDir string
	Rounds                            int
	// Progress and Warn must be set.
	Progress func(message string)
	Warn     func(*sqlstate.Error)
}

// SweepReport compares allocator settings. Its Report is the first measurement of the default.
type SweepReport struct {
	Report
	Rounds int `json:"rounds"`
	// Noise is the largest relative difference in throughput between the two defaults in any round.
	Noise float64 `json:"noise"`
	// Trials start with the two defaults.
	Trials []Trial `json:"trials"`
}

// Trial has one setting's medians over the rounds.
type Trial struct {
	Name       string            `json:"name"`
	Env        map[string]string `json:"env"`
	Allocator  string            `json:"allocator"`
	Throughput float64           `json:"queries_per_second"`
	Faults     float64           `json:"faults_per_query"`
	IdleBytes  int64             `json:"idle_anonymous_bytes"`
}

// Sweep runs a workload under several allocator settings on a copy of a cluster, which it always removes.
func Sweep(ctx context.Context, options SweepOptions) (_ *SweepReport, err error) {
	if err := checkSystem(); err != nil {
		return nil, err
	}
	// Opening it proves that it is a cluster, and cleanly stopped.
	cluster, err := datadir.Open(options.Source, datadir.Options{Warn: options.Warn})
	if err != nil {
		return nil, err
	}
	var s scratch
	if s.user, err = serverUser(options.Source); err == nil {
		s.program, err = findPostgres(ctx, options.Source, options.BinDir, s.user)
	}
	if err == nil {
		s.tuning, err = tuning(cluster, options.Progress)
	}
	if err := errors.Join(err, cluster.Close()); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(options.TempDir, "pgsift-churn")
	if err != nil {
		return nil, sqlstate.Errorf(sqlstate.IOError, "could not make a folder for the copy: %v", err).WithHint("Give a writable folder to --temp-dir.")
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	if s.home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	options.Progress("Copying the cluster to " + s.home)
	login, err := s.fill(ctx, options)
	if err != nil {
		return nil, err
	}
	return s.sweep(ctx, login, options)
}

func (s *scratch) sweep(ctx context.Context, login *pgconn.Config, options SweepOptions) (*SweepReport, error) {
	try := func(t Trial) (r *Report, err error) {
		variable := ""
		for name, value := range t.Env {
			variable = name + "=" + value
		}
		err = s.serving(ctx, variable, func() (err error) {
			r, err = measure(ctx, login, options.Options)
			return err
		})
		return r, err
	}
	// This also warms the caches, so it is in no round.
	options.Progress("Measuring the default")
	first, err := try(Trial{})
	if err != nil {
		return nil, err
	}
	report := &SweepReport{Report: *first, Rounds: options.Rounds, Trials: trials(first)}
	results := make([][]*Report, len(report.Trials))
	for round := range options.Rounds {
		options.Progress(fmt.Sprintf("Round %d of %d", round+1, options.Rounds))
		for turn := range results {
			// Each round starts with another setting, so that none always comes last.
			i := (turn + round*len(results)/options.Rounds) % len(results)
			r, err := try(report.Trials[i])
			if err != nil {
				return nil, err
			}
			results[i] = append(results[i], r)
		}
		report.Noise = max(report.Noise, math.Abs(results[0][round].LatencyMS/results[1][round].LatencyMS-1))
	}
	for i, rounds := range results {
		t := &report.Trials[i]
		t.Allocator = rounds[0].Allocator
		t.Throughput = median(rounds, func(r *Report) float64 { return 1000 / r.LatencyMS })
		t.Faults = median(rounds, func(r *Report) float64 { return r.Faults })
		t.IdleBytes = int64(median(rounds, func(r *Report) float64 { return float64(r.IdleBytes) }))
	}
	return report, nil
}

// trials lists the settings, each of which is at most one variable.
func trials(first *Report) []Trial {
	list := []Trial{{Name: "default", Env: map[string]string{}}, {Name: "default again", Env: map[string]string{}}}
	add := func(name, variable, value string) {
		list = append(list, Trial{Name: name, Env: map[string]string{variable: value}})
	}
	for _, megabytes := range []int64{1, 4, 64} {
		add(fmt.Sprintf("thresholds %d MB", megabytes), tunablesVariable, thresholds(megabytes<<20))
	}
	add("top pad 64 MB", tunablesVariable, topPad(64<<20))
	if first.Recommended != nil {
		add("recommended", tunablesVariable, first.Recommended.Tunables)
	}
	if library := findJemalloc(); library != "" {
		add(jemalloc, "LD_PRELOAD", library)
	}
	return list
}

func median(reports []*Report, figure func(*Report) float64) float64 {
	var figures []float64
	for _, r := range reports {
		figures = append(figures, figure(r))
	}
	slices.Sort(figures)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}
