package main

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type groupProtocol = kmsg.JoinGroupRequestProtocol

// No timer of a group runs out within a story.
const longTimeout = 600_000

type classicMember struct {
	claim
	client    *client
	protocols []groupProtocol
}

// A classicGroup goes through rebalances, and is probed in each state on the way. Its first member leads.
type classicGroup struct {
	ledger
	kind     string
	protocol *string
	members  []*classicMember
}

func newClassicGroup(l ledger) *classicGroup {
	return &classicGroup{ledger: l, kind: pick(l.play, "consumer", "consumer", "connect")}
}

func tellClassic(p *play) {
	g := newClassicGroup(ledger{p, []string{p.name + "g"}, []topic{p.createTopic("a", 2), p.createTopic("b", 1)}})
	g.admit()
	for range 8 {
		g.probe()
		if len(g.members) == 0 {
			g.admit()
		}
		pick(p, g.admit, g.admit, g.dismiss, g.resubscribe, g.restart)()
	}
}

// anyProtocols keeps to one order of preference, because Kafka breaks a tied vote by the order of a hash table.
func (g *classicGroup) anyProtocols() []groupProtocol {
	subscription := kmsg.ConsumerMemberMetadata{
		Topics: []string{pick(g.play, g.topics...).name}, UserData: []byte{byte(g.random.IntN(100))},
	}
	return each(append(subset(g.play, "sticky"), "range"), func(name string) groupProtocol {
		return groupProtocol{Name: name, Metadata: subscription.AppendTo(nil)}
	})
}

func (g *classicGroup) joinRequest(m *classicMember) *kmsg.JoinGroupRequest {
	oldest := int16(0)
	if m.instance != nil {
		oldest = 5
	}
	return &kmsg.JoinGroupRequest{
		Version: g.version(kmsg.JoinGroup, oldest, 99), Group: m.group, MemberID: m.member, InstanceID: m.instance,
		SessionTimeoutMillis: longTimeout, RebalanceTimeoutMillis: longTimeout,
		ProtocolType: g.kind, Protocols: m.protocols,
	}
}

// join returns the function that collects the reply.
func (g *classicGroup) join(m *classicMember, request *kmsg.JoinGroupRequest) func() {
	collect := g.begin(m.client, request)
	return func() {
		reply := collect().(*kmsg.JoinGroupResponse)
		m.member = reply.MemberID
		if reply.ErrorCode != kerr.MemberIDRequired.Code {
			m.generation, g.protocol = reply.Generation, reply.Protocol
		}
	}
}

func (g *classicGroup) admit() {
	name := string(rune('a' + len(g.clients)))
	m := &classicMember{claim: claim{group: g.groups[0]}, client: g.newClient(name), protocols: g.anyProtocols()}
	if g.oneIn(3) {
		m.instance = new("static." + name)
	}
	request := g.joinRequest(m)
	if request.Version >= 4 && m.instance == nil {
		g.join(m, request)()
		request = g.joinRequest(m)
	}
	g.members = append(g.members, m)
	g.rebalance(m, g.join(m, request))
}

func (g *classicGroup) resubscribe() {
	m := pick(g.play, g.members...)
	before := m.protocols
	if g.oneIn(2) {
		m.protocols = g.anyProtocols()
	}
	collect := g.join(m, g.joinRequest(m))
	unchanged := slices.EqualFunc(before, m.protocols, func(a, b groupProtocol) bool {
		return a.Name == b.Name && slices.Equal(a.Metadata, b.Metadata)
	})
	if unchanged && m != g.members[0] {
		collect()
		return
	}
	g.rebalance(m, collect)
}

// restart has a static member come back under a new id, which fences the old one and needs no rebalance.
func (g *classicGroup) restart() {
	m := pick(g.play, g.members...)
	if m.instance == nil {
		return
	}
	old := m.claim
	m.member = ""
	g.join(m, g.joinRequest(m))()
	g.sync(m.client, m.claim, nil)()
	g.heartbeat(old)
	g.commit(old)
}

func (g *classicGroup) dismiss() {
	at := g.random.IntN(len(g.members))
	if len(g.members) > 2 {
		at = max(at, 1) // Kafka would take the next leader from a hash table.
	}
	m := g.members[at]
	g.members = slices.Delete(g.members, at, at+1)
	leaving := kmsg.LeaveGroupRequestMember{MemberID: m.member, InstanceID: m.instance}
	if m.instance != nil && g.oneIn(2) {
		leaving.MemberID = ""
	}
	g.call(&kmsg.LeaveGroupRequest{
		Group: m.group, MemberID: m.member,
		Members: append(subset(g.play, kmsg.LeaveGroupRequestMember{MemberID: "no.body"}), leaving),
	})
	if len(g.members) > 0 {
		g.rebalance(nil, func() {})
	}
}

// rebalance finishes one that has begun, in which one member may be waiting already.
func (g *classicGroup) rebalance(waiting *classicMember, collectFirst func()) {
	others := slices.DeleteFunc(slices.Clone(g.members), func(m *classicMember) bool { return m == waiting })
	if len(others) > 0 {
		g.note("rebalancing", eventually(g.isPreparing))
		g.probeAs(others)
		g.sync(g.main, g.bend(pick(g.play, others...).claim), nil)()
	}
	joins := each(others, func(m *classicMember) func() { return g.join(m, g.joinRequest(m)) })
	for _, collect := range append(joins, collectFirst) {
		collect()
	}
	g.probe()

	var assignments []kmsg.SyncGroupRequestGroupAssignment
	for _, m := range mostly(g.play, g.members, g.members[1:]) {
		assignments = append(assignments, kmsg.SyncGroupRequestGroupAssignment{
			MemberID: m.member, MemberAssignment: []byte("for " + m.client.id),
		})
	}
	syncs := each(g.members[1:], func(m *classicMember) func() kmsg.Response { return g.sync(m.client, m.claim, nil) })
	for _, collect := range append(syncs, g.sync(g.main, g.members[0].claim, assignments)) {
		collect()
	}
	g.sync(g.main, g.bend(pick(g.play, g.members...).claim), nil)()
}

func (g *classicGroup) isPreparing() bool {
	reply := g.main.must(&kmsg.DescribeGroupsRequest{Groups: g.groups}).(*kmsg.DescribeGroupsResponse)
	return reply.Groups[0].State == "PreparingRebalance"
}

func (g *classicGroup) sync(c *client, by claim, all []kmsg.SyncGroupRequestGroupAssignment) func() kmsg.Response {
	return g.begin(c, &kmsg.SyncGroupRequest{
		Version: g.version(kmsg.SyncGroup, 0, 99), Group: by.group, Generation: by.generation, MemberID: by.member,
		InstanceID: by.instance, ProtocolType: &g.kind, Protocol: g.protocol, GroupAssignment: all,
	})
}

func (g *classicGroup) heartbeat(by claim) {
	g.call(&kmsg.HeartbeatRequest{
		Group: by.group, Generation: by.generation, MemberID: by.member, InstanceID: by.instance,
	})
}

func (g *classicGroup) probe() { g.probeAs(g.members) }

// probeAs sends requests that leave the membership as it is.
func (g *classicGroup) probeAs(members []*classicMember) {
	anyone := func() claim {
		if len(members) == 0 {
			return g.bend(outsider(g.groups[0]))
		}
		return g.bend(pick(g.play, members...).claim)
	}
	g.wander(5, func() { g.heartbeat(anyone()) }, func() { g.commit(anyone()) }, func() { g.fetchOffsetsAs(anyone()) },
		g.inspect, g.inspect, g.deleteOffsets, g.deleteGroups, g.joinBadly, g.leaveBadly)
}

func (g *classicGroup) joinBadly() {
	request := g.joinRequest(&classicMember{claim: claim{group: g.groups[0]}, protocols: g.anyProtocols()})
	faults := []func(){
		func() { request.Group = "" },
		func() { request.MemberID = "no.body" },
		func() { request.Group, request.MemberID = g.name+"missing", "no.body" },
		func() { request.SessionTimeoutMillis = pick[int32](g.play, -1, 5999, 1_800_001) },
		func() { request.ProtocolType = "" },
		func() { request.Protocols = nil },
	}
	if len(g.members) > 0 {
		faults = append(faults,
			func() { request.ProtocolType = "other" },
			func() { request.Protocols = []groupProtocol{{Name: "other"}} })
	}
	pick(g.play, faults...)()
	g.callAt(request.Version, request)
}

func (g *classicGroup) leaveBadly() {
	stranger := kmsg.LeaveGroupRequestMember{MemberID: "no.body", InstanceID: pick(g.play, nil, new("no.instance"))}
	if len(g.members) > 0 && g.oneIn(2) {
		stranger.InstanceID = g.members[0].instance
	}
	members := subset(g.play, stranger)
	g.call(&kmsg.LeaveGroupRequest{Group: g.anyGroup(), MemberID: stranger.MemberID, Members: members})
}
