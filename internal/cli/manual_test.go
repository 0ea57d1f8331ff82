package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// testedElsewhere has the pages whose examples TestRecoveringRows and scripts/check-install run.
var testedElsewhere = []string{"recovering-rows.md", "contributing.md"}

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// TestManualExamples runs every example in docs/, by its block's language. Only text, which is output, is not run.
func TestManualExamples(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	w := newManualWorld(t)
	for _, page := range pages {
		if slices.Contains(testedElsewhere, filepath.Base(page)) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			text := differential.ReadFile(t, page)
			if strings.Contains(fencedBlock.ReplaceAllString(text, ""), "\n\n    ") {
				t.Error("an indented block has no language, so it cannot be run")
			}
			for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
				w.run(t, block[1], block[2])
			}
		})
	}
}

// manualWorld has all that the examples name: a live server, its backups of each kind, and a folder to work in.
type manualWorld struct {
	work        string
	environment []string
	// names turns the examples' paths, times and transactions into the real ones.
	names *strings.Replacer
}

func newManualWorld(t *testing.T) *manualWorld {
	tool, backups, work := pgtest.NewPgBackRest(t), t.TempDir(), t.TempDir()
	server := pgtest.Start(t, tool.Archiving(), pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", differential.ReadFile(t, "testdata/manual.sql"))
	tool.Attach(t, server)
	tool.Run(t, "stanza-create")
	tool.Run(t, "backup")
	must(t, server.Command(t, "pg_basebackup", "-D", filepath.Join(backups, "sunday"), "--checkpoint=fast", "--no-sync").Run())

	conn := server.Connect(t, "shop")
	commit := func(sql string) string {
		return conn.Value(t, "WITH c AS ("+sql+") SELECT pg_current_xact_id()")
	}
	const reprice, now = "UPDATE products SET price = price + 1 WHERE id = 40", "SELECT clock_timestamp()"
	commit(reprice)
	before := conn.Value(t, now)
	mistake, another := commit("DELETE FROM orders WHERE id > 1500"), commit("UPDATE orders SET price = 0 WHERE customer_id = 7")
	after := conn.Value(t, now)
	commit(reprice)
	tableFile := conn.Value(t, "SELECT pg_relation_filepath('lone')")
	toastFile := conn.Value(t, "SELECT pg_relation_filepath(reltoastrelid) FROM pg_class WHERE relname = 'lone'")
	tool.Run(t, "check")
	stopped := server.Stop(t)
	// What the examples write to the live server must not reach the repository.
	server = pgtest.StartCopy(t, stopped, pgtest.Config("archive_mode=off"))

	root, err := pgtest.ModuleRoot()
	must(t, err)
	for name, target := range map[string]string{
		"pgsift": command(t).Path, "copy": stopped, "broken": stopped, "backup": stopped, "DIR": stopped,
		"16385": filepath.Join(stopped, tableFile), "16388": filepath.Join(stopped, toastFile),
	} {
		must(t, os.Symlink(target, filepath.Join(work, name)))
	}
	for name, text := range map[string]string{"report.sql": "TABLE orders", "script.sql": "SELECT count(*) FROM orders", "go.mod": "module example\ngo 1.26\n"} {
		must(t, os.WriteFile(filepath.Join(work, name), []byte(text), 0o600))
	}
	must(t, os.MkdirAll(filepath.Join(work, ".config/fish/completions"), 0o700))
	must(t, os.CopyFS(filepath.Join(work, "integrations"), os.DirFS(filepath.Join(root, "integrations"))))

	client, python := server.Command(t, "psql"), pgtest.Python(t)
	path := strings.Join([]string{work, filepath.Dir(client.Path), filepath.Dir(python.Path), os.Getenv("PATH")}, ":")
	return &manualWorld{
		work: work,
		environment: slices.Concat(python.Env, client.Env, pgtest.S3Environment(pgtest.ServeS3(t, tool.Dir)),
			[]string{beProgram + "=1", "PATH=" + path, "PGBACKREST_CONFIG=" + tool.ConfigFile, "PGDATA="}),
		names: strings.NewReplacer(
			"s3://backups/pgbackrest", "s3://"+pgtest.S3Bucket, "/backups/repo", tool.Dir, "/var/lib/pgbackrest", tool.Dir, "--stanza shop", "--stanza main",
			"/backups/pgdata", stopped, "/var/lib/postgresql/data", stopped, "/backups/wal", filepath.Join(stopped, "pg_wal"), "/backups", backups,
			"/etc/postgresql/17/main", stopped, "../pgsift", root, "~/", "./", "${fpath[1]}", ".", "81234", mistake, "81240", another,
			"yesterday 14:00", before, "yesterday 14:05", before, "2026-03-02 14:05", before, "until = '2026-03-01", "until = '"+before, "yesterday 15:00", after,
			// These only spare time, rights and the network.
			"sudo -u postgres ", "", "pgsift churn --sweep", "pgsift churn -T 20ms --sweep --rounds 1", "pgsift churn", "pgsift churn -T 20ms",
			"pip install", "pip install --quiet --no-build-isolation --no-deps --no-index --target python", "go mod", "GOPROXY=off go mod"),
	}
}

// What an example in a language takes for granted.
const (
	goProgram = `package main
import ("context"; "database/sql"; "github.com/pgsift/pgsift")
func main() { if err := example(context.Background()); err != nil { panic(err) } }
func example(ctx context.Context) error {
EXAMPLE
return err }`
	sparkProgram = `from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
EXAMPLE
assert orders.count() == 3000`
)

func (w *manualWorld) run(t *testing.T, language, example string) {
	code := w.names.Replace(example)
	switch language {
	case "text":
	case "sh":
		w.shell(t, code, "")
	case "console":
		line, shown, _ := strings.Cut(strings.TrimPrefix(code, "$ "), "\n")
		// Only the demo prints the same each time.
		if out := w.shell(t, serveCommand.ReplaceAllString(line, serveAndAsk), ""); strings.Contains(line, "--demo") && out != shown {
			t.Errorf("%s printed:\n%s", line, out)
		}
	case "sql":
		w.shell(t, w.names.Replace("pgsift query -D /backups/repo"), code)
	case "pgbench":
		w.shell(t, w.names.Replace("cat > example.sql; pgsift churn -f example.sql dbname=shop"), code)
	case "python":
		if strings.Contains(code, "spark") {
			code = strings.Replace(sparkProgram, "EXAMPLE", code, 1)
		}
		w.shell(t, "python -", code)
	case "go":
		w.shell(t, "cat > main.go; GOPROXY=off GOSUMDB=off go run -mod=mod main.go", strings.Replace(goProgram, "EXAMPLE", code, 1))
	default:
		t.Errorf("no test runs the language %q of:\n%s", language, example)
	}
}

func (w *manualWorld) shell(t *testing.T, script, input string) string {
	t.Logf("%s\n%s", script, input)
	cmd := exec.Command("bash", "-o", "pipefail", "-euc", script)
	cmd.Dir, cmd.Env, cmd.Stdin = w.work, w.environment, strings.NewReader(input)
	return pgtest.Output(t, cmd)
}
