package blob

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

const greeting = "hello"

func greetingFolder(t *testing.T) string {
	return filepath.Dir(write(t, t.TempDir(), "object", []byte(greeting)))
}

func (p place) wantGreeting(t *testing.T) {
	t.Helper()
	if got, err := p.read(t, "object"); err != nil || string(got) != greeting {
		t.Errorf("got %q and %v", got, err)
	}
}

func (p place) wantError(t *testing.T, code sqlstate.Code, text string) {
	t.Helper()
	_, err := p.read(t, "object")
	wantError(t, err, code, text)
}

func TestDeniedAndNoBucket(t *testing.T) {
	for name, serve := range httpServers {
		t.Run(name, func(t *testing.T) {
			right := serve(t, greetingFolder(t))
			wrongKey, wrongBucket := right, right
			wrongKey.settings.S3.SecretKey, wrongKey.settings.GCS.Token, wrongKey.settings.Azure.Key = "hunter2", "hunter2", "hunter2+"
			wrongBucket.location += "-not"
			for want, p := range map[sqlstate.Code]place{sqlstate.InsufficientPrivilege: wrongKey, sqlstate.UndefinedObject: wrongBucket} {
				p.wantError(t, want, p.location)
				store, _ := p.open(t)
				_, err := store.Stat(t.Context(), "object")
				wantError(t, err, want, p.location)
				_, err = ListAll(t.Context(), store, "")
				wantError(t, err, want, p.location)
			}
		})
	}
}

// An endpoint may be some other server, or hang up, and the error of a request quotes its URL.
func TestWrongEndpoint(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"tried again": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"302":         func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"could not":   func(http.ResponseWriter, *http.Request) {},
		"read":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") },
	} {
		settings := s3Place(serve(t, handler)).settings
		settings.GCS.Token, settings.Azure.SAS, settings.Timeout = gcsToken, azureSAS, shortTimeout
		for _, location := range []string{"s3://b", "gs://b", "az://b"} {
			store, _ := place{location, settings}.open(t)
			_, err := ListAll(t.Context(), store, "")
			wantError(t, err, sqlstate.IOError, want)
			if strings.Contains(fmt.Sprint(err), "sig=") {
				t.Errorf("%v shows the SAS", err)
			}
		}
	}
	s3Place("http://me:hunter2@127.0.0.1").wantError(t, sqlstate.InvalidParameterValue, "endpoint")
}

func sendGreeting(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, greeting) }

func TestCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(sendGreeting))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := write(t, t.TempDir(), "ca", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	p := s3Place(strings.TrimPrefix(server.URL, "https://"))
	p.wantError(t, sqlstate.IOError, "certificate")
	p.settings.CAFile = file
	p.wantGreeting(t)
	p.settings.CAFile += "-not"
	p.wantError(t, sqlstate.InvalidParameterValue, "ca-not")
	p.settings.CAFile, p.settings.SkipVerify = "", true
	p.wantGreeting(t)
	p.settings.SkipVerify = false
	t.Setenv("AWS_CA_BUNDLE", file)
	p.wantGreeting(t)
}

func TestS3Environment(t *testing.T) {
	pgtest.UseS3(t, pgtest.ServeS3(t, greetingFolder(t))+"/")
	p := place{location: "S3://backups/"}
	p.wantGreeting(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_CONFIG_FILE", write(t, t.TempDir(), "config", fmt.Appendf(nil,
		"[profile good]\naws_access_key_id=%s\naws_secret_access_key=%s\n[profile broken]\ncredential_process=echo hunter2\n",
		pgtest.S3AccessKey, pgtest.S3SecretKey)))
	t.Setenv("AWS_PROFILE", "good")
	p.wantGreeting(t)
	for _, p.settings.S3.Profile = range []string{"broken", "unknown"} {
		p.wantError(t, sqlstate.InvalidAuthorizationSpecification, "credentials for S3")
	}
}

func TestS3FindsRegion(t *testing.T) {
	for name, redirect := range map[string]http.HandlerFunc{
		"header": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
		},
		"message": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Message>the region is wrong; expecting 'eu-west-3'</Message></Error>", http.StatusBadRequest)
		},
	} {
		var misdirected atomic.Int64
		p := s3Place(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/s3/") {
				sendGreeting(w, r)
				return
			}
			misdirected.Add(1)
			redirect(w, r)
		}))
		for _, p.settings.S3.Region = range []string{"", "us-west-2"} {
			store, _ := p.open(t)
			for range 3 {
				_, err := store.Stat(t.Context(), "object")
				must(t, err)
			}
		}
		if misdirected.Load() != 2 {
			t.Errorf("%s: two stores asked the wrong region %d times", name, misdirected.Load())
		}
	}
}

func TestS3PayerAndCustomerKey(t *testing.T) {
	const keyMD5 = "cLyPS3KoaSFGi/joRB3OUQ==" // of 32 zeros
	p := s3Place(serve(t, func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Amz-Server-Side-Encryption-Customer-Key")
		if r.Header.Get("X-Amz-Request-Payer") != "requester" || r.Header.Get("X-Amz-Server-Side-Encryption-Customer-Key-Md5") != keyMD5 {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>not with "+key+"</Message></Error>", http.StatusForbidden)
			return
		}
		sendGreeting(w, r)
	}))
	p.settings.S3.CustomerKey = "hunter2"
	p.wantError(t, sqlstate.InvalidParameterValue, "SSE-C")
	p.settings.S3.CustomerKey = base64.StdEncoding.EncodeToString(make([]byte, 32))
	p.wantError(t, sqlstate.InsufficientPrivilege, "not with ***")
	p.settings.S3.RequesterPays = true
	p.wantGreeting(t)
}

func TestArchived(t *testing.T) {
	glacier := s3Place(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.Error(w, "<Error><Code>InvalidObjectState</Code></Error>", http.StatusForbidden)
			return
		}
		sendGreeting(w, r)
	}))
	for _, p := range []place{glacier, serveAzure(t, filepath.Dir(write(t, t.TempDir(), "cold", []byte(greeting))))} {
		store, _ := p.open(t)
		object, err := store.Stat(t.Context(), "cold")
		must(t, err)
		_, err = store.Read(t.Context(), object, 0, object.Size)
		wantError(t, err, sqlstate.ObjectNotInPrerequisiteState, "archive tier")
	}
}

func TestGCSCredentials(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	tokens := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" || r.FormValue("assertion") == "" {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, gcsToken)
	})
	keyFile := func(path string) string {
		text, err := json.Marshal(map[string]string{
			"type": "service_account", "client_email": "backup@example.com", "token_uri": tokens + path,
			"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		})
		must(t, err)
		return write(t, t.TempDir(), "key.json", text)
	}
	p := serveGCS(t, greetingFolder(t))
	p.settings.GCS = GCSSettings{KeyFile: keyFile("/token")}
	p.wantGreeting(t)
	p.settings.GCS.KeyFile = keyFile("/revoked")
	p.wantError(t, sqlstate.InvalidAuthorizationSpecification, "credentials for GCS")
	p.settings.GCS.KeyFile = write(t, t.TempDir(), "key.json", []byte("hunter2"))
	p.wantError(t, sqlstate.InvalidParameterValue, "key.json")
	p.settings.GCS.KeyFile = ""
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", keyFile("/token"))
	p.wantGreeting(t)

	t.Setenv("STORAGE_EMULATOR_HOST", strings.TrimPrefix(serve(t, sendGreeting), "http://"))
	place{location: "gs://b"}.wantGreeting(t)
}

func TestAzureVariables(t *testing.T) {
	endpoint := serveAzure(t, greetingFolder(t)).settings.Endpoint
	for _, variables := range []map[string]string{
		{"CONNECTION_STRING": "accountName=" + azureAccountID + "; AccountKey=" + azureKey + ";BlobEndpoint=" + endpoint + "/;"},
		{"CONNECTION_STRING": "BlobEndpoint=" + endpoint + ";SharedAccessSignature=" + azureSAS},
		{"ACCOUNT": azureAccountID, "KEY": azureKey},
		{"ACCOUNT": azureAccountID, "ACCESS_KEY": azureKey + "\n"},
		{"SAS_TOKEN": "?" + azureSAS},
	} {
		for _, name := range []string{"CONNECTION_STRING", "ACCOUNT", "KEY", "ACCESS_KEY", "SAS_TOKEN"} {
			t.Setenv("AZURE_STORAGE_"+name, variables[name])
		}
		p := place{location: "azure://" + mockBucket}
		if variables["CONNECTION_STRING"] == "" {
			p.settings.Endpoint = endpoint
		}
		p.wantGreeting(t)
	}
}

// This makes no client, so it can name the vendor's hosts.
func TestAzureAccount(t *testing.T) {
	_, err := findAzureAccount("", Settings{})
	wantError(t, err, sqlstate.InvalidParameterValue, "account")
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=one;AccountKey=first;EndpointSuffix=core.chinacloudapi.cn")
	t.Setenv("AZURE_STORAGE_KEY", "second")
	for host, want := range map[string]azureAccount{
		"":                          {AzureSettings{Account: "one", Key: "first"}, "https://one.blob.core.chinacloudapi.cn"},
		"two.blob.core.windows.net": {AzureSettings{Account: "two", Key: "second"}, "https://two.blob.core.windows.net"},
	} {
		if got, err := findAzureAccount(host, Settings{}); err != nil || got != want {
			t.Errorf("%q: got %+v and %v", host, got, err)
		}
	}
}

func TestSFTPLogin(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	lockedFile, usualFile := filepath.Join(home, "locked"), filepath.Join(home, "usual")
	_, held, err := ed25519.GenerateKey(nil)
	must(t, err)
	heldPublic, err := ssh.NewPublicKey(held.Public())
	must(t, err)
	p := serveSFTP(t, greetingFolder(t), heldPublic, writeSSHKey(t, lockedFile, "hunter2").PublicKey(), writeSSHKey(t, usualFile, "").PublicKey())
	p.wantGreeting(t)

	known := p.settings.SFTP.KnownHosts[0]
	p.settings.SFTP.KnownHosts = []string{filepath.Join(home, "none")}
	p.wantError(t, sqlstate.InvalidAuthorizationSpecification, "is not known")
	_, address, _ := strings.Cut(p.location, "@")
	sftpPlace(t, address, heldPublic).wantError(t, sqlstate.InvalidAuthorizationSpecification, "is not the one")

	must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	must(t, os.Rename(known, filepath.Join(home, ".ssh/known_hosts")))
	p.settings.SFTP = SFTPSettings{Password: "hunter2"}
	p.wantError(t, sqlstate.InsufficientPrivilege, "no key or password")
	p.settings.SFTP = SFTPSettings{KeyFile: lockedFile}
	p.wantError(t, sqlstate.InvalidParameterValue, "passphrase")
	p.settings.SFTP.KeyPassphrase = "hunter2"
	p.wantGreeting(t)

	p.settings.SFTP = SFTPSettings{}
	t.Setenv("SSH_AUTH_SOCK", serveAgent(t, held))
	p.wantGreeting(t)
	t.Setenv("SSH_AUTH_SOCK", filepath.Join(home, "gone"))
	must(t, os.Rename(usualFile, filepath.Join(home, ".ssh/id_ed25519")))
	p.wantGreeting(t)
}

func serveAgent(t *testing.T, key ed25519.PrivateKey) (socket string) {
	keys := agent.NewKeyring()
	socket = filepath.Join(t.TempDir(), "agent")
	listener, err := net.Listen("unix", socket)
	must(t, cmp.Or(err, keys.Add(agent.AddedKey{PrivateKey: key})))
	closeWhenDone(t.Context(), listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keys, conn)
		}
	}()
	return socket
}

func TestHostCertificateIsAskedFor(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	authority := writeSSHKey(t, filepath.Join(t.TempDir(), "authority"), "")
	known := write(t, t.TempDir(), "known_hosts", append([]byte("\n@cert-authority 127.0.0.1 "), ssh.MarshalAuthorizedKey(authority.PublicKey())...))
	login, err := newSSHLogin("me@127.0.0.1", SFTPSettings{KnownHosts: []string{known}})
	must(t, err)
	if got := login.hostKeyAlgorithms(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 22}); !strings.Contains(got[0], "-cert-") {
		t.Errorf("got %q", got)
	}
}
