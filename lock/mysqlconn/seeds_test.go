package mysqlconn

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// resolveTestName maps dbN and dbN.example.com to 10.0.0.N, and every name under .gateway to one address.
func resolveTestName(name string) []netip.Addr {
	if strings.HasSuffix(name, ".gateway") {
		return []netip.Addr{netip.MustParseAddr("192.0.2.1")}
	}
	if number, ok := strings.CutPrefix(strings.TrimSuffix(name, ".example.com"), "db"); ok {
		return []netip.Addr{netip.MustParseAddr("10.0.0." + number)}
	}
	return nil
}

func countMembers(localAddress, reportedHost, seeds string) int {
	state := &serverState{
		Server: Server{
			"server_uuid": "a", "group_replication_local_address": localAddress, "group_replication_group_seeds": seeds,
		},
		members: map[string]groupMember{"a": {host: reportedHost}},
	}
	return state.countConfiguredMembers(resolveTestName)
}

func TestMembersAreCountedOnceInAnySpelling(t *testing.T) {
	spellings := rapid.SampledFrom([]string{
		"db%d:1", "DB%d:1", "db%d.example.com:1", "db%d.example.com.:1", "10.0.0.%d:1", "[::ffff:10.0.0.%d]:1",
	})
	rapid.Check(t, func(t *rapid.T) {
		members := map[int]bool{1: true}
		var seeds []string
		for _, number := range rapid.SliceOf(rapid.IntRange(1, 9)).Draw(t, "seeds") {
			members[number] = true
			seeds = append(seeds, fmt.Sprintf(spellings.Draw(t, "spelling"), number))
		}
		localAddress := fmt.Sprintf(spellings.Draw(t, "local spelling"), 1)
		assert.Equal(t, len(members), countMembers(localAddress, "unknown", strings.Join(seeds, ", ")))
	})
}

func TestMembersThatMayDifferAreCountedSeparately(t *testing.T) {
	for name, testCase := range map[string]struct {
		localAddress, reportedHost, seeds string
		expected                          int
	}{
		"ports of one host": {
			localAddress: "db1:1", reportedHost: "db1", expected: 3,
			seeds: "10.0.0.1:2,10.0.0.1:3",
		},
		"an unresolved name": {
			localAddress: "private:1", reportedHost: "private", expected: 4,
			seeds: "10.0.0.1:1,10.0.0.2:1,10.0.0.3:1",
		},
		"an unresolved name with a resolvable reported host": {
			localAddress: "private:1", reportedHost: "db1", expected: 3,
			seeds: "10.0.0.1:1,10.0.0.2:1,10.0.0.3:1",
		},
		"unresolved names in both": {
			localAddress: "a:1", reportedHost: "a", expected: 3,
			seeds: "a:1,b:1,c:1",
		},
		"names of one gateway": {
			localAddress: "a.gateway:1", reportedHost: "a.gateway", expected: 3,
			seeds: "a.gateway:1,b.gateway:1,c.gateway:1",
		},
		"names of one gateway without the local name": {
			localAddress: "a.gateway:1", reportedHost: "a.gateway", expected: 3,
			seeds: "b.gateway:1,c.gateway:1",
		},
		"two spellings of an IPv6 value": {
			localAddress: "[fd00::1]:1", reportedHost: "a", expected: 2,
			seeds: "[FD00:0::1]:1,[fd00::2]:1",
		},
	} {
		actual := countMembers(testCase.localAddress, testCase.reportedHost, testCase.seeds)
		assert.Equal(t, testCase.expected, actual, name)
	}
}
