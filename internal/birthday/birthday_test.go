package birthday_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/seckill/internal/birthday"
	"example.com/seckill/internal/lab/servers/serverstest"
	"example.com/seckill/internal/sheet"
)

func TestMain(m *testing.M) { serverstest.Main(m) }

type statusCounts = map[birthday.Status]int

// A fixture is a Greeter with a fake clock, and a mock gateway that records its requests.
type fixture struct {
	birthday.Greeter
	t       testing.TB
	now     time.Time
	options sheet.Options

	mu              sync.Mutex
	handler         http.HandlerFunc
	sentTexts       []string
	idempotencyKeys []string
}

func newFixture(t testing.TB, db serverstest.Database) *fixture {
	f := &fixture{t: t, now: time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)}
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		var message struct{ To, Text string }
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&message))
		assert.Equal(t, "Bearer hunter2", request.Header.Get("Authorization"))
		f.mu.Lock()
		f.sentTexts = append(f.sentTexts, message.Text)
		f.idempotencyKeys = append(f.idempotencyKeys, request.Header.Get("Idempotency-Key"))
		handler := f.handler
		f.mu.Unlock()
		if handler != nil {
			handler(writer, request)
		}
	}))
	t.Cleanup(server.Close)
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	readClock := func(context.Context) (time.Time, error) { return f.now, nil }
	f.Greeter = birthday.Greeter{
		Store:       birthday.Store{DB: db.Open(t).Lookups, Now: readClock},
		Schedule:    birthday.Schedule{At: 10 * 60, Until: 21 * 60, Zone: berlin},
		Concurrency: 1,
		Backoff:     time.Millisecond,
	}
	f.setGatewayURL(server.URL)
	require.NoError(t, f.Message.UnmarshalText([]byte("{{.Name}}")))
	return f
}

func (f *fixture) setGatewayURL(url string) {
	var err error
	f.Gateway, err = birthday.NewGateway(url, "hunter2", 500*time.Millisecond, 1)
	require.NoError(f.t, err)
	f.t.Cleanup(f.Gateway.Close)
}

func (f *fixture) setGatewayHandler(handler http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handler = handler
}

func (f *fixture) importFile(csv io.Reader) (birthday.ImportResult, error) {
	file, err := birthday.Open(csv, f.options, "DE")
	if err != nil {
		return birthday.ImportResult{}, err
	}
	return f.Store.Import(f.t.Context(), file, false)
}

func (f *fixture) mustImport(csv string) birthday.ImportResult {
	f.t.Helper()
	result, err := f.importFile(strings.NewReader(csv))
	require.NoError(f.t, err)
	return result
}

// addCustomers imports customers given as "name,birthday,zone". The phone number is derived from the name.
func (f *fixture) addCustomers(customers ...string) {
	file := bytes.NewBufferString("phone,id,name,birthday,timezone\n")
	for _, customer := range customers {
		name, _, _ := strings.Cut(customer, ",")
		fmt.Fprintf(file, "+491511%07d,%s,%s\n", crc32.ChecksumIEEE([]byte(name))%1e7, name, customer)
	}
	f.mustImport(file.String())
}

// runPassAt runs one pass at timestamp, which is in UTC. It returns the sent texts, separated by spaces.
func (f *fixture) runPassAt(timestamp string) (string, error) {
	var err error
	f.now, err = time.Parse("2006-01-02 15:04", timestamp)
	require.NoError(f.t, err)
	_, err = f.RunPass(f.t.Context())
	f.mu.Lock()
	defer f.mu.Unlock()
	defer func() { f.sentTexts = nil }()
	return strings.Join(f.sentTexts, " "), err
}

// requireSends runs one pass for each pair in steps: a timestamp, and the expected result of runPassAt.
func (f *fixture) requireSends(steps ...string) {
	f.t.Helper()
	for i := 0; i < len(steps); i += 2 {
		sent, err := f.runPassAt(steps[i])
		require.NoError(f.t, err)
		require.Equal(f.t, steps[i+1], sent, "at %s", steps[i])
	}
}

func (f *fixture) requireCounts(year int, expected statusCounts) {
	f.t.Helper()
	actual, err := f.Store.CountByStatus(f.t.Context(), year)
	require.NoError(f.t, err)
	require.Equal(f.t, expected, actual)
}

func TestTheScheduleUsesTheCustomersTimeZone(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		f.addCustomers("kiri,1990-01-01,Pacific/Kiritimati", "pago,1990-12-31,Pacific/Pago_Pago", "leap,1992-02-29,",
			"eve,1990-03-13,America/New_York", "summer,1990-03-14,America/New_York")
		f.requireSends(
			"2026-12-31 19:59", "", "2026-12-31 20:00", "kiri", "2026-12-31 21:00", "pago",
			"2027-02-28 08:59", "", "2027-02-28 09:00", "leap", "2027-03-01 09:00", "",
			"2027-03-13 14:59", "", "2027-03-13 15:00", "eve",
			"2027-03-14 13:59", "", "2027-03-14 14:00", "summer", "2027-03-14 14:01", "",
			"2028-02-28 09:00", "", "2028-02-29 09:00", "leap")
		f.requireCounts(2027, statusCounts{birthday.Sent: 4, birthday.Missed: 1})
	})
}

func TestAnyBirthdayIsSentAtTenLocalTimeAndNotAMinuteBefore(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	runCount := 0
	rapid.Check(t, func(t *rapid.T) {
		zoneNames := []string{
			"Pacific/Kiritimati", "Etc/GMT+12", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago",
		}
		zone, err := time.LoadLocation(rapid.SampledFrom(zoneNames).Draw(t, "zone"))
		require.NoError(t, err)
		runCount++
		require.NoError(t, f.Store.DB.Exec("DELETE FROM seckill_customers").Error)
		windowStart := time.Date(2027, 1, rapid.IntRange(1, 730).Draw(t, "day"), 10, 0, 0, 0, zone)
		f.now = windowStart.Add(-time.Hour)
		f.addCustomers(fmt.Sprintf("c%d,%s,%s", runCount, "1996"+windowStart.Format("-01-02"), zone))
		for _, step := range []struct {
			offset           time.Duration
			expectedDueCount int
		}{
			{offset: -time.Minute, expectedDueCount: 0},
			{offset: 0, expectedDueCount: 1},
			{offset: 11*time.Hour - time.Minute, expectedDueCount: 1},
			{offset: 11 * time.Hour, expectedDueCount: 0},
		} {
			dueCount := 0
			f.now = windowStart.Add(step.offset)
			for _, err := range f.Store.ListDue(t.Context(), f.Schedule) {
				require.NoError(t, err)
				dueCount++
			}
			require.Equal(t, step.expectedDueCount, dueCount, "at %v", f.now)
		}
	})
}

func TestOutageIsCaughtUpUntilTheEveningAndThenMissed(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.addCustomers("before-import,1990-11-30,", "weeks-ago,1990-12-10,", "late,1990-01-05,", "too-late,1990-01-06,")
	f.requireSends("2027-01-05 19:59", "late", "2027-01-06 20:00", "")
	f.requireCounts(2026, statusCounts{birthday.Missed: 1})
	f.requireCounts(2027, statusCounts{birthday.Sent: 1, birthday.Missed: 1})

	// A later import corrects both birthdays.
	f.addCustomers("late,1990-01-09,", "too-late,1990-01-09,")
	f.requireSends("2027-01-09 09:00", "too-late")
}

func TestOnlyWhatIsKnownNotToHaveBeenSentIsRetried(t *testing.T) {
	respondWith := func(code int) http.HandlerFunc {
		return func(writer http.ResponseWriter, _ *http.Request) { writer.WriteHeader(code) }
	}
	neverRespond := func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	}
	dropConnection := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, testCase := range map[string]struct {
		handler                      http.HandlerFunc
		idempotent                   bool
		expectedFirst, expectedLater string
		expectedStatus               birthday.Status
	}{
		"rate limit": {
			handler: respondWith(429), expectedFirst: "ada ada ada",
			expectedLater: "ada", expectedStatus: birthday.Sent,
		},
		"invalid token": {
			handler: respondWith(401), expectedFirst: "ada ada ada",
			expectedLater: "ada", expectedStatus: birthday.Sent,
		},
		"barred number": {
			handler: respondWith(403), expectedFirst: "ada",
			expectedLater: "ada", expectedStatus: birthday.Sent,
		},
		"bad number": {
			handler: respondWith(400), expectedFirst: "ada",
			expectedLater: "", expectedStatus: birthday.Failed,
		},
		"server error": {
			handler: respondWith(500), expectedFirst: "ada",
			expectedLater: "", expectedStatus: birthday.Unknown,
		},
		"timeout": {
			handler: neverRespond, expectedFirst: "ada",
			expectedLater: "", expectedStatus: birthday.Unknown,
		},
		"dropped connection": {
			handler: dropConnection, expectedFirst: "ada",
			expectedLater: "", expectedStatus: birthday.Unknown,
		},
		"idempotent gateway": {
			handler: respondWith(500), idempotent: true, expectedFirst: "ada ada ada",
			expectedLater: "ada", expectedStatus: birthday.Sent,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, serverstest.SQLite(t))
			f.addCustomers("warm,1990-12-02,", "ada,1990-01-05,")
			f.requireSends("2026-12-02 09:00", "warm") // This leaves an idle connection, on which net/http could retry.
			f.Idempotent = testCase.idempotent
			f.setGatewayHandler(testCase.handler)
			f.requireSends("2027-01-05 09:00", testCase.expectedFirst)
			f.setGatewayHandler(nil)
			f.requireSends("2027-01-05 09:01", testCase.expectedLater)
			f.requireCounts(2027, statusCounts{testCase.expectedStatus: 1})
			assert.Len(t, slices.Compact(f.idempotencyKeys), 2)
		})
	}
}

func TestRetryAfterDelaysEveryGreetingAndLaterPasses(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.addCustomers("ada,1990-01-05,", "bob,1990-01-05,")
	f.setGatewayHandler(func(writer http.ResponseWriter, _ *http.Request) {
		writer.Header().Set("Retry-After", "3600")
		writer.WriteHeader(http.StatusServiceUnavailable)
	})
	for _, step := range [][2]string{{"2027-01-05 09:00", "ada"}, {"2027-01-05 09:30", ""}} {
		sent, err := f.runPassAt(step[0])
		require.ErrorContains(t, err, "its retry delay ends in")
		require.Equal(t, step[1], sent)
	}
	f.setGatewayHandler(nil)
	f.requireSends("2027-01-05 10:01", "bob ada")
}

func TestRetryAfterOnAnAcceptedMessagePausesNothing(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	f.addCustomers("ada,1990-01-05,", "bob,1990-01-05,", "cy,1990-01-05,")
	f.setGatewayHandler(func(writer http.ResponseWriter, _ *http.Request) {
		writer.Header().Set("Retry-After", "3600")
		writer.WriteHeader(http.StatusAccepted)
	})
	f.requireSends("2027-01-05 09:00", "ada bob cy")
}

func TestUnreachableGatewayMarksNothingSentAndLeaksNoSecret(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	for i := range 20 {
		f.addCustomers(fmt.Sprint(i, ",1990-01-05,"))
	}
	f.setGatewayURL("http://127.0.0.1:1/send?key=hunter2")
	_, err := f.runPassAt("2027-01-05 09:00")
	require.ErrorContains(t, err, "connection refused")
	assert.NotContains(t, err.Error(), "hunter2")
	f.requireCounts(2027, statusCounts{birthday.Retrying: 5})
	f.requireSends("2027-01-05 20:00", "")
	f.requireCounts(2027, statusCounts{birthday.Missed: 20})
}

func TestNumbersThatKeepFailingDoNotStarveTheOthers(t *testing.T) {
	f := newFixture(t, serverstest.SQLite(t))
	require.NoError(t, f.Message.UnmarshalText([]byte("{{slice .Name 0 3}}")))
	f.addCustomers("al,1990-01-05,", "bad1,1990-01-05,", "bad2,1990-01-05,", "bad3,1990-01-05,",
		"bad4,1990-01-05,", "bad5,1990-01-05,", "good,1990-01-05,")
	f.setGatewayHandler(func(writer http.ResponseWriter, _ *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.sentTexts[len(f.sentTexts)-1] == "bad" {
			writer.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	for _, timestamp := range []string{"2027-01-05 09:00", "2027-01-05 09:01"} {
		_, err := f.runPassAt(timestamp)
		require.ErrorContains(t, err, "HTTP 503")
	}
	f.requireCounts(2027, statusCounts{birthday.Failed: 1, birthday.Retrying: 5, birthday.Sent: 1})
}

func TestRefusedNumbersDoNotDelayTheOthersByAPass(t *testing.T) {
	for _, code := range []int{402, 403, 404, 451} {
		f := newFixture(t, serverstest.SQLite(t))
		f.Backoff = time.Hour // Any retry delay would abort the pass.
		var customers []string
		for i := range 20 {
			customers = append(customers, fmt.Sprint("bad", i, ",--12-02,"), fmt.Sprint("good", i, ",--12-02,"))
		}
		f.addCustomers(customers...)
		f.setGatewayHandler(func(writer http.ResponseWriter, _ *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			if strings.HasPrefix(f.sentTexts[len(f.sentTexts)-1], "bad") {
				writer.WriteHeader(code)
			}
		})
		sent, err := f.runPassAt("2026-12-02 09:00")
		require.NoError(t, err)
		assert.Len(t, strings.Fields(sent), 40)
		f.requireCounts(2026, statusCounts{birthday.Sent: 20, birthday.Retrying: 20})

		_, err = f.runPassAt("2026-12-02 09:01")
		assert.ErrorContains(t, err, fmt.Sprint("it refused all 20, the last with HTTP ", code))
	}
}

func TestTwoGreetersWithNoLockSendNothingTwice(t *testing.T) {
	serverstest.ForEachDatabase(t, func(t *testing.T, db serverstest.Database) {
		f := newFixture(t, db)
		for i := range 40 {
			const format = "id,name,phone,birthday\n%d,Ada,+491511%07[1]d,--12-01\n%[1]d.0,Ada,+491511%07[1]d,--12-01"
			f.mustImport(fmt.Sprintf(format, i))
		}
		f.now = f.now.Add(12 * time.Hour)
		f.Concurrency = 4
		var passes sync.WaitGroup
		for _, greeter := range []birthday.Greeter{f.Greeter, f.Greeter} {
			passes.Go(func() {
				_, err := greeter.RunPass(t.Context())
				assert.NoError(t, err)
			})
		}
		passes.Wait()
		assert.Len(t, f.sentTexts, 40)
		f.requireCounts(2026, statusCounts{birthday.Sent: 40, birthday.Shared: 40})
	})
}

// go test ./internal/birthday -run '^$' -bench . -benchtime 1x
func BenchmarkCustomers(b *testing.B) {
	for _, customers := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(customers), func(b *testing.B) {
			f := newFixture(b, serverstest.Database{MySQL: serverstest.MySQL(b)})
			file, writer := io.Pipe()
			var peak uint64
			go func() {
				buffered := bufio.NewWriter(writer)
				_, _ = fmt.Fprintln(buffered, "id,name,phone,birthday")
				for i := range customers {
					birthDate := time.Date(1990, 1, 1+i%365, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
					_, _ = fmt.Fprintf(buffered, "%07d,Ada,+491511%07d,%s\n", i, i, birthDate)
					if i%10_000 == 0 {
						var memory runtime.MemStats
						runtime.ReadMemStats(&memory)
						peak = max(peak, memory.HeapInuse)
					}
				}
				_ = writer.CloseWithError(buffered.Flush())
			}()
			start := time.Now()
			_, err := f.importFile(file)
			require.NoError(b, err)
			b.ReportMetric(time.Since(start).Seconds(), "import-s")
			b.ReportMetric(float64(peak)/(1<<20), "import-heap-MB")

			var plan []struct{ Key string }
			explain := f.Store.DB.Raw("EXPLAIN "+birthday.PendingByDayQuery, 2026, 12, 1, "", 1000)
			require.NoError(b, explain.Find(&plan).Error)
			require.Equal(b, "seckill_customers_by_birthday", plan[0].Key)
			dueCount := 0
			f.now = f.now.Add(12 * time.Hour)
			start = time.Now()
			for _, err := range f.Store.ListDue(b.Context(), f.Schedule) {
				require.NoError(b, err)
				dueCount++
			}
			b.ReportMetric(time.Since(start).Seconds()*1000, "find-due-ms")
			b.ReportMetric(float64(dueCount), "due")
		})
	}
}
