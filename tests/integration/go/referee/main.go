// Command referee plays the same seeded stories against Apache Kafka and Daftar, and compares every reply.
//
// A story is a sequence of requests, valid and invalid, each at a random version. It is played against each broker
// by itself, and leaves a transcript in which ids and times have given way to names (facts.go). The transcripts
// must agree, apart from the differences in tolerated.go. Both brokers must be new, and have the settings of
// differential/test_against_kafka.py.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"sync"
	"time"
)

type story struct {
	name   string
	rounds int
	tell   func(*play)
}

var stories = []story{
	{"versions", 1, tellVersions},
	{"cluster", 4, tellCluster},
	{"replicas", 4, tellReplicas},
	{"topics", 10, tellTopics},
	{"auto-create", 1, tellAutoCreate},
	{"replication", 1, tellReplication},
	{"topic-configs", 6, tellTopicConfigs},
	{"group-configs", 3, tellGroupConfigs},
	{"broker-configs", 3, tellBrokerConfigs},
	{"log", 20, tellLog},
	{"bad-deltas", 1, tellBadDeltas},
	{"idempotence", 8, tellIdempotence},
	{"deleted-newest", 1, tellDeletedNewest},
	{"sessions", 8, tellSessions},
	{"moved-session", 1, tellMovedSession},
	{"offsets", 10, tellOffsets},
	{"classic", 20, tellClassic},
	{"consumer", 20, tellConsumer},
	{"idle-member", 1, tellIdleMember},
	{"settled", 6, tellSettledAssignment},
	{"protocol-change", 4, tellProtocolChange},
	{"share-members", 6, tellShareMembers},
	{"share-records", 12, tellShareRecords},
	{"share-offsets", 5, tellShareOffsets},
	{"transactions-1", 15, func(p *play) { tellTransactions(p, false) }},
	{"transactions-2", 15, func(p *play) { tellTransactions(p, true) }},
	{"group-transactions", 5, tellGroupTransactions},
	{"wrong-name", 1, tellWrongName},
	{"zombie", 1, tellZombie},
	{"markers", 6, tellMarkers},
	{"no-login", 1, tellNoLogin},
	{"credentials", 2, tellCredentials},
	{"quotas", 2, tellQuotas},
	{"rules", 3, tellRules},
	{"rights", 12, tellRights},
}

// A match is everything that the two plays of a story have in common.
type match struct {
	story    string
	name     string // Begins the name of every topic, group and transaction in the story.
	began    time.Time
	versions versionTable
}

var context = flag.Int("context", 0, "how many earlier exchanges to show with a difference")

func playBoth(m match, tell func(*play), kafka, daftar *broker) (expected, actual []exchange) {
	var both sync.WaitGroup
	both.Go(func() { expected = perform(m, kafka, tell) })
	both.Go(func() { actual = perform(m, daftar, tell) })
	both.Wait()
	return expected, actual
}

func main() {
	kafkaAddress := flag.String("kafka", "", "Apache Kafka's HOST:PORT")
	daftarAddress := flag.String("daftar", "", "Daftar's HOST:PORT")
	seed := flag.Int("seed", 1, "varies every story; a pair of brokers can play each seed once")
	only := flag.String("only", "", "play only the rounds that match this regular expression")
	list := flag.Bool("tolerated", false, "print the names of the tolerated differences, and play nothing")
	flag.Parse()
	if *list {
		for _, t := range tolerated {
			fmt.Println(t.name)
		}
		return
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}

	kafka, daftar := &broker{address: *kafkaAddress, isKafka: true}, &broker{address: *daftarAddress}
	advertised := daftar.versions()
	versions := advertised.sharedWith(kafka.versions())
	prepare(kafka, daftar)
	verdict := newVerdict()
	for _, s := range stories {
		for round := range s.rounds {
			m := match{s.name, fmt.Sprintf("%d.%s.%d.", *seed, s.name, round), time.Now(), versions}
			if wanted.MatchString(m.name) {
				expected, actual := playBoth(m, s.tell, kafka, daftar)
				verdict.judge(m, expected, actual)
			}
		}
	}
	if *only == "" {
		verdict.requireCoverage(advertised)
	}
	if !verdict.report() {
		os.Exit(1)
	}
}
