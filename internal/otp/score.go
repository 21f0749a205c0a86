package otp

// A candidate's score is the sum of its shape, its best tie to a mention of a
// code, and the evidence around it, less what else claims it.
const (
	threshold = 7
	ruledOut  = -100

	reach = 40 // how many tokens away a mention can be tied to a candidate
)

// tie is how closely a candidate is bound to a mention, in points.
type tie int

const (
	sameMessage  tie = -1
	sameSentence tie = 2
	stated       tie = 4 // "the code for … is 1234", "1234 is your … code"
	leading      tie = 5 // "1234 is your code"
	adjacent     tie = 6 // "your code is 1234"
)

// link ties a candidate to a mention.
type link struct {
	mention    mention
	tie        tie
	at         int  // the mention's token
	sameClause bool // the mention comes first, with no punctuation in between
}

func (l link) points() int {
	switch l.mention {
	case oneTimeCode:
		return 4 + int(l.tie)
	case someCode:
		return 2 + int(l.tie)
	case vagueCode:
		return int(l.tie) - 3
	case purpose:
		return 1 + int(min(l.tie, stated))
	}
	return ruledOut
}

func (m *message) score(i int) int {
	c := m.tokens[i].candidate
	before, after := m.nearest(i, -1), m.nearest(i, +1)
	if before.mention == otherCode && before.tie >= stated ||
		after.mention == otherCode && after.tie >= stated && before.tie < adjacent {
		return ruledOut
	}
	best := link{mention: max(m.strongest, purpose), tie: sameMessage}
	switch {
	case best.mention == vagueCode:
		best.mention = purpose
	case m.pointed:
		best.mention = oneTimeCode
	}
	for _, l := range []link{after, before} {
		if l.points() >= best.points() {
			best = l
		}
	}
	named := before.tie == adjacent && before.mention >= vagueCode
	if named && before.mention >= someCode && best.mention < before.mention {
		best = before
	}
	if c.branded && best.points() < threshold {
		return threshold
	}
	statedFirst := after.tie >= stated && after.mention >= someCode && m.token(m.skip(i, +1)).is(copula)
	typed := m.token(i-1).is(enter) && m.token(i+1).is(preposition) && m.sentences[i]&identity != 0 // "enter HJKM to verify"
	if c.letters && typed && c.shape >= -1 && m.roles&promotion == 0 {
		return threshold
	}
	if c.doubtful && !named && !statedFirst && (c.letters || before.tie < stated || !m.token(m.skip(i, -1)).is(copula)) {
		return ruledOut
	}
	if c.letters && (best.mention < someCode || !m.token(m.skip(i, -1)).is(copula|opening) && !statedFirst && !c.lastWord) {
		return ruledOut
	}
	score := c.shape + best.points() + m.position(i) + m.evidence() - m.offTopic(i, best) - m.inPassing(i, best)
	if best.mention == someCode && best.tie > sameMessage && m.sentences[i]&(identity|confirms) == 0 && !m.asksToType() && m.unfamiliar(best.at) {
		score -= 3
		if m.evidence() == 0 && !m.has(enter) && m.unknown > 2 { // it talks at length, but never of a secret
			score -= 3
		}
	}
	if here := m.sentences[i]; here&enter != 0 && here&(identity|confirms) != 0 {
		score++
	} else if best.tie == sameMessage && m.asksToType() && m.token(i-1).is(copula) && c.shape == 3 {
		score += 3 // "Your RVN is 123456. Enter it to approve …"
	}
	if !named {
		if !statedFirst || !m.token(i-1).is(copula) { // not "Dear user: 1234 is your code"
			score -= m.claimBefore(i, before)
		}
		if !statedFirst && m.claimedAfter(i) {
			score -= 8
		}
		if c.inTitle && !statedFirst {
			score -= 6
		}
	}
	if m.hasUnit(i) {
		if !named {
			return ruledOut
		}
		score -= 3
	}
	if c.letters {
		score = min(score, threshold) // any number that qualifies is likelier
	}
	return score
}

// nearest links candidate i to the closest name of a code on one side within
// its sentence or, failing that, to the closest statement of purpose.
func (m *message) nearest(i, step int) link {
	found := link{tie: sameMessage}
	var words, numbers int
	var crossed role
	for j := i + step; j >= 0 && j < len(m.tokens) && (j-i)*step <= reach; j += step {
		t := m.tokens[j]
		if t.is(fullStop) || t.is(lineEnd) && (j != i-1 || !m.token(i+1).is(lineEnd|fullStop)) {
			break
		}
		if kind := m.mentions[j]; kind != noMention && (step > 0 || kind == purpose || !m.takenBefore(j, i)) {
			l := link{mention: kind, at: j, tie: m.tie(i, j, words, numbers, crossed), sameClause: step < 0 && crossed&comma == 0}
			if kind != purpose {
				if kind == otherCode && l.tie < stated || found.points() > l.points() && kind != otherCode {
					return found
				}
				return l
			}
			if found.mention == noMention {
				found = l
			}
		}
		crossed |= t.roles
		if t.numeric {
			numbers++
		}
		if !m.transparent(j) {
			words += t.words
		}
	}
	return found
}

// takenBefore reports that the name at j is given a code of its own before i.
func (m *message) takenBefore(j, i int) bool {
	own := m.skipStatement(j)
	c := m.token(own).candidate
	return own < i && c != nil && !c.letters && c.shape >= -1
}

// inPassing is the penalty for a candidate that its sentence does not hand over:
// one that follows an unknown label, or belongs to a failure or to a report.
func (m *message) inPassing(i int, l link) int {
	here, prev := m.sentences[i], m.token(i-1)
	sixDigits := m.tokens[i].candidate.shape == 3
	switch {
	case m.saidToHaveFailed(i):
		return -ruledOut
	case here&failure != 0 && here&(enter|brief) == 0 && (l.tie < stated || l.mention < oneTimeCode && !(prev.is(copula) && sixDigits)):
		return 8
	case here&chat != 0 && m.roles&(identity|oneTimeName|confirms|secrecy|brief) == 0 && !sixDigits:
		return 6
	case here&reported != 0 && l.tie < adjacent && m.position(i) <= 0 && l.at < i:
		return 5
	case l.tie >= stated && l.mention > purpose:
		return 0
	case prev.is(copula) && l.tie == sameMessage && here&(secrecy|enter|identity|confirms|filler) == 0 && i > m.firstEnd:
		return 5 // "… Fraud desk: 159159"
	case l.mention == purpose && prev.unknown() && (!sixDigits || here&enter == 0 && m.roles&(secrecy|brief) == 0):
		return 3
	}
	return 0
}

// saidToHaveFailed reports "1234 has expired" and "1234 you entered was wrong".
func (m *message) saidToHaveFailed(i int) bool {
	for j := i + 1; j <= i+4 && !m.token(j).is(clauseEnd|opening|dash|anyName|preposition) && !m.token(j).numeric; j++ {
		if m.token(j).is(failure) {
			return !m.token(i-1).is(copula) && !m.token(j+1).is(preposition|label) // not "expired after 5 minutes"
		}
	}
	return false
}

// transparent reports a token that may stand between a code's name and the code.
func (m *message) transparent(i int) bool {
	t := m.tokens[i]
	if t.is(object) && t.is(vagueName) { // "code number 1234"
		return m.token(i - 1).is(oneTimeName | codeName)
	}
	return t.is(copula|filler|identity|protects|confirms|enter) || t.is(particle) && !m.token(i+1).numeric
}

// tie measures the bond of candidate i to the mention at j, given the words,
// numbers and roles that lie between them.
func (m *message) tie(i, j, words, numbers int, crossed role) tie {
	isName := m.mentions[j] != purpose
	if !isName && !m.tokens[j].is(identity) {
		return sameSentence // "Confirmation: 1234" is how bookings end
	}
	if j < i {
		switch {
		case words == 0 && crossed&comma == 0 && (isName || crossed&copula != 0):
			return adjacent
		case m.token(m.skip(i, -1)).is(copula|dash|lineEnd) && (isName || crossed&comma == 0),
			isName && words <= 3 && numbers == 0 && (words == 0 || crossed&comma == 0),
			isName && crossed&comma == 0 && m.token(i+1).is(copula) && m.token(i+2).is(clauseEnd): // the verb comes last
			return stated
		}
		return sameSentence
	}
	if next := m.token(m.skipStatement(j)); next.candidate != nil && !next.candidate.letters {
		return sameSentence // the mention has a number of its own
	}
	switch next := m.token(i + 1); {
	case words == 0 && crossed&comma == 0 && isName:
		return leading
	case numbers <= 1 && crossed&comma == 0 && (next.is(copula|opening|dash) || isName && next.is(filler)),
		isName && words <= 3 && numbers == 0 && crossed&(comma|copula) == 0:
		return stated
	}
	return sameSentence
}

// skip returns the index of the token beside i, passing one bracket.
func (m *message) skip(i, step int) int {
	if m.token(i + step).is(opening) {
		return i + 2*step
	}
	return i + step
}

// skipStatement returns the index of what the name at i is said to be.
func (m *message) skipStatement(i int) int {
	for limit := i + 4; i < limit && m.token(i+1).is(copula|opening); {
		i++
	}
	return i + 1
}

// position rewards a candidate that is presented rather than mentioned in passing.
func (m *message) position(i int) int {
	j := m.skip(i, -1)
	prev, next := m.token(j), m.token(i+1)
	switch {
	case prev.is(enter), prev.is(copula) && m.token(j-1).is(enter), next.is(enter) && next.is(filler), m.repliesToApprove(i):
		return 4
	case prev.is(copula) && next.is(lineEnd|fullStop) && m.sentences[i]&(enter|pointing) == enter|pointing: // "type this into the app: 1234"
		return 4
	case prev.is(lineEnd|fullStop) && next.is(lineEnd|fullStop):
		return 3
	case prev.is(lineEnd) && next.is(copula) && m.token(i+2).is(filler): // "1234 is your"
		return 2
	case prev.is(copula | lineEnd | fullStop), j < i-1:
		return 1
	case next.roles&^(lowerCase|capitalised|ordinary|receipt|failure) == 0 && m.tokens[i].candidate.shape < 3: // it may count or name the next word
		return -2
	}
	return 0
}

// repliesToApprove reports "reply 123456 to approve". Menus have shorter numbers.
func (m *message) repliesToApprove(i int) bool {
	return m.token(i-1).is(reply) && m.sentences[i]&(identity|confirms) != 0 && m.tokens[i].candidate.shape == 3
}

// evidence counts the signs, anywhere in the message, that it carries a secret.
func (m *message) evidence() int {
	points := 0
	for _, sign := range []role{identity, secrecy, validity | brief} {
		if m.has(sign) {
			points++
		}
	}
	if m.strongest < someCode && (m.has(secrecy) || m.has(validity|brief)) {
		points += 2 // with no code named, the warning can only be about the number
	}
	return points
}

// offTopic is the penalty for a message that is about offers, parcels, bookings
// or finished payments, and does not call the candidate a one-time code.
func (m *message) offTopic(i int, l link) int {
	if l.mention == oneTimeCode && l.tie >= stated {
		if m.roles&(identity|oneTimeName|secrecy) == 0 && m.roles&handover != 0 {
			return 8 // "your locker's access code"
		}
		return 0
	}
	here, everywhere := m.sentences[i], m.roles
	plainDigits := m.tokens[i].candidate.shape >= 0
	certain := (everywhere&identity != 0 || everywhere&secrecy != 0 && plainDigits) && l.tie >= stated ||
		here&identity != 0 && m.position(i) > 1
	switch {
	case certain && (here&promotion == 0 || plainDigits && (everywhere&(secrecy|brief) != 0 || l.mention == purpose)):
		return 0
	case m.has(validity|lasting) && everywhere&(secrecy|confirms) == 0:
		return 6
	case here&promotion != 0, everywhere&promotion != 0 && m.tokens[i].candidate.shape < 3, everywhere&(handover|journey) != 0:
		if m.has(validity|brief) && plainDigits {
			return 2
		}
		return 8
	case everywhere&receipt != 0 && l.tie < stated:
		return 4
	case everywhere&receipt != 0 && m.evidence() == 0 && everywhere&enter == 0:
		return 7
	case here&currency != 0 && here&object == 0 && everywhere&confirms == 0 && m.evidence() == 0 && m.tokens[i].candidate.shape < 3 && !m.token(i-1).is(copula):
		return 4 // a price, and no payment to approve
	}
	return 0
}

// claimBefore is the penalty for a word that says candidate i is something else.
func (m *message) claimBefore(i int, before link) int {
	j, introduced := i-1, false
	for ; j > i-4 && m.token(j).is(copula|opening|dash); j-- {
		introduced = introduced || m.token(j).is(copula|dash)
	}
	if j == i-1 && m.token(j).numeric && m.token(j-1).is(preposition) && !m.token(i+1).is(copula) {
		j-- // "to 07700 900615"
	}
	t := m.token(j)
	ofTheCode := before.sameClause && before.mention >= purpose // "the code for your account is …"
	switch {
	case j >= 0 && m.mentions[j] >= vagueCode:
		return 0
	case t.is(currency) && !m.token(j-1).numeric, t.is(label), t.is(reply) && !m.repliesToApprove(i):
		return -ruledOut
	case t.is(preposition) && !introduced && !t.is(copula|enter):
		return 8
	case !t.is(object) && (!t.is(journey|promotion|handover) || t.words == 0):
		return 0
	case ofTheCode && before.mention == purpose && t.is(vagueName) && !m.pointed:
		return 8
	case m.pointed && (m.token(i-1).is(opening) || ofTheCode && i == len(m.tokens)-1) && m.tokens[i].candidate.shape == 3:
		return 0
	case ofTheCode && introduced && !m.token(i+1).is(copula):
		return 0
	case ofTheCode && before.mention > purpose && m.token(i+1).is(clauseEnd) && !t.is(vagueName):
		return 4
	}
	return 12
}

// claimedAfter reports a statement like "1234 is your reference".
func (m *message) claimedAfter(i int) bool {
	if !m.token(i + 1).is(copula) {
		return false
	}
	for j := i + 2; j <= i+5 && !m.token(j).is(clauseEnd|preposition|identity); j++ {
		if m.token(j).is(label | foreign) {
			return true
		}
	}
	return false
}

// hasUnit reports a unit or a currency right after candidate i.
func (m *message) hasUnit(i int) bool {
	next := m.token(i + 1)
	return next.is(unit) || next.is(currency) && !m.token(i+2).numeric
}
