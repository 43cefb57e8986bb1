package mysqlconn

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// newMemberState returns the state of the member uuid of a group whose seeds are a, b and c. memberUUIDs has one
// letter for each member of its running group.
func newMemberState(uuid, memberUUIDs string, transactionCount int64) *serverState {
	state := &serverState{
		Server: Server{
			"server_uuid": uuid, "group_replication_group_name": "g",
			"group_replication_local_address": uuid, "group_replication_group_seeds": "a, b,c",
		},
		transactionCounts: map[string]int64{"g": transactionCount},
		members:           map[string]groupMember{},
	}
	for memberUUID := range strings.SplitSeq(memberUUIDs, "") {
		state.members[memberUUID] = groupMember{}
	}
	return state
}

func newStandaloneState(uuid string) *serverState {
	return &serverState{Server: Server{"server_uuid": uuid}}
}

func TestPrimaryIsValidOnlyIfNoOtherServerCanHaveNewerData(t *testing.T) {
	for name, testCase := range map[string]struct {
		candidate     *serverState
		lastPrimary   *serverState
		others        []*serverState
		serverCount   int
		expectedError string
	}{
		"a majority, with the third member unresponsive": {
			candidate:   newMemberState("a", "ab", 5),
			serverCount: 3,
		},
		"a majority, beside a second group": {
			candidate:   newMemberState("a", "ab", 5),
			others:      []*serverState{newMemberState("c", "c", 4)},
			serverCount: 3,
		},
		"a majority, whose secondary is read later": {
			candidate:   newMemberState("a", "ab", 5),
			others:      []*serverState{newMemberState("b", "ab", 6)},
			serverCount: 3,
		},
		"a majority of stale members": {
			candidate:     newMemberState("b", "bc", 4),
			others:        []*serverState{newMemberState("a", "a", 5)},
			serverCount:   3,
			expectedError: "lacks transactions",
		},
		"a sole member, with the others stopped": {
			candidate:   newMemberState("a", "a", 5),
			others:      []*serverState{newMemberState("b", "", 5), newMemberState("c", "", 4)},
			serverCount: 3,
		},
		"a sole member, with one member unresponsive": {
			candidate:     newMemberState("a", "a", 5),
			others:        []*serverState{newMemberState("b", "", 5)},
			serverCount:   3,
			expectedError: "only 1 of 3",
		},
		"a sole member, beside a running group": {
			candidate:     newMemberState("c", "c", 5),
			others:        []*serverState{newMemberState("a", "ab", 5), newMemberState("b", "ab", 5)},
			serverCount:   3,
			expectedError: "only 1 of 3",
		},
		"a sole member, and behind a stopped member": {
			candidate:     newMemberState("a", "a", 4),
			others:        []*serverState{newMemberState("b", "", 5), newMemberState("c", "", 4)},
			serverCount:   3,
			expectedError: "lacks transactions",
		},
		"the remaining member of two": {
			candidate:   newMemberState("b", "b", 5),
			lastPrimary: newMemberState("a", "ab", 5),
			serverCount: 1,
		},
		"one of three, after losing both others at once": {
			candidate:     newMemberState("c", "c", 5),
			lastPrimary:   newMemberState("a", "abc", 5),
			serverCount:   1,
			expectedError: "only 1 of 3",
		},
		"a majority that is behind the last primary": {
			candidate:     newMemberState("b", "bc", 4),
			lastPrimary:   newMemberState("a", "a", 5),
			serverCount:   1,
			expectedError: "restart this program",
		},
		"a standalone server after a group": {
			candidate:     newStandaloneState("a"),
			lastPrimary:   newMemberState("a", "abc", 0),
			serverCount:   1,
			expectedError: "restart this program",
		},
		"a standalone server that becomes a group": {
			candidate:   newMemberState("a", "a", 1),
			lastPrimary: newStandaloneState("a"),
			serverCount: 1,
		},
		"one standalone server after another": {
			candidate:   newStandaloneState("b"),
			lastPrimary: newStandaloneState("a"),
			serverCount: 1,
		},
		"one standalone server after another, with two hosts in the DSN": {
			candidate:     newStandaloneState("b"),
			lastPrimary:   newStandaloneState("a"),
			serverCount:   2,
			expectedError: "in no group",
		},
	} {
		validator := primaryValidator{
			lastPrimary:   testCase.lastPrimary,
			serverCount:   testCase.serverCount,
			probedServers: map[string]*serverState{},
			resolve:       resolveNothing,
		}
		for _, state := range append(testCase.others, testCase.candidate) {
			validator.probedServers[state.identity()] = state
		}
		err := validator.validatePrimary(testCase.candidate)
		if testCase.expectedError == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, testCase.expectedError, name)
		}
	}
}

func TestTransactionsAreCountedAcrossGapsAndTags(t *testing.T) {
	assert.Equal(t, map[string]int64{"a-1": 8, "b-2": 1}, countTransactions("a-1:1-5:7:tag:1-2,\nb-2:9"))
}
