package io.stampede.monitor.endpoint;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Peers;
import io.stampede.core.store.Peers.Status;
import io.stampede.monitor.fleet.Question;
import io.stampede.monitor.fleet.Question.Viewer;
import io.stampede.monitor.fleet.Survey;
import io.stampede.monitor.fleet.Survey.Member;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.monitor.stats.KeyOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** Makes the reports of the whole fleet, by asking every node for its own. Without Redis, the fleet is this node. */
public final class FleetInspector {

    static final int LARGEST_LIMIT = 1000;

    /**
     * Each node reports this many keys beyond the limit. A key that is among the fleet's first is then seldom missing
     * from the list of a node that has it, which would make its totals too low.
     */
    private static final int SPARE_KEYS = 100;

    private static final int SPARE_KEYS_ON_PAGE = 20;
    private static final Tree EMPTY = new Tree(Map.of());

    private final Inspector inspector;
    private final Responder responder;

    /** The process of each node that has answered, so that it can be named when it no longer does. */
    private final Cache<String, String> processes =
            Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

    public FleetInspector(Inspector inspector) {
        this.inspector = inspector;
        responder = new Responder(inspector);
    }

    /** This node's answer to a question from any node. */
    public byte[] answer(byte[] question) {
        return responder.answer(question);
    }

    Tree overview(SecurityContext user) {
        Survey survey =
                ask(Question.of(Question.OVERVIEW, inspector.visibility().describe(user), List.of()));
        return survey.describe(survey.merged().tree("overview").with("otherCaches", inspector.otherCaches()));
    }

    Tree cache(String name, String key, KeyOrder order, int limit, SecurityContext user) {
        Viewer viewer = inspector.visibility().describe(user);
        KeyNames.requireAllowed(key, viewer.seesKeys());
        Survey survey = ask(Question.of(Question.CACHE, viewer, List.of(name))
                .forKeys(key, order.field(), limit == 0 ? 0 : limit + SPARE_KEYS));
        for (Tree answer : survey.answers()) {
            if (answer.has(Responder.REFUSED)) {
                throw RefusedRequestException.badRequest(answer.text(Responder.REFUSED));
            }
        }
        return survey.merged().tree("overview").trees("caches").stream()
                .findFirst()
                .map(cache -> survey.describe(withFirstKeys(cache, order, limit)))
                .orElseThrow(() -> RefusedRequestException.notFound("No node that answered has a cache of that name."));
    }

    /** What the page draws for one node, or for all if none is named or it has not answered. */
    Tree page(@Nullable String node, SecurityContext user) {
        List<String> apart =
                Dashboard.busiest(inspector).stream().map(NamedCache::name).toList();
        Survey survey = ask(Question.of(Question.PAGE, inspector.visibility().describe(user), apart)
                .forKeys("", "", Dashboard.HOT_KEYS + SPARE_KEYS_ON_PAGE));
        Tree page = survey.members().stream()
                .filter(member -> member.hasAnswered() && member.id().equals(node))
                .findFirst()
                .map(member -> member.answer().with("picked", member.id()))
                .orElseGet(survey::merged);
        page = Responder.withOtherCaches(page, inspector.otherCaches());
        return survey.describe(
                Survey.withCaches(page, cache -> withFirstKeys(cache, KeyOrder.RATE, Dashboard.HOT_KEYS)));
    }

    /** Has the nodes that hold the key with this fingerprint evict it. */
    void evict(NamedCache cache, String fingerprint) {
        Survey survey = ask(Question.of(Question.EVICT, Viewer.NOBODY, List.of(cache.name()))
                .forKeys(fingerprint, "", 0)
                .once(UUID.randomUUID().toString()));
        if (survey.answers().stream().anyMatch(answer -> answer.flag(Responder.EVICTED))) {
            return;
        }
        if (!survey.reached() || survey.members().stream().anyMatch(member -> member.status() == Status.NO_ANSWER)) {
            throw RefusedRequestException.unavailable("This node holds no key with that fingerprint, and "
                    + (survey.reached()
                            ? "not all other nodes have answered."
                            : "cannot ask others while Redis is out.")
                    + " Try again.");
        }
        throw RefusedRequestException.notFound("No node holds a key with that fingerprint.");
    }

    private static Tree withFirstKeys(Tree cache, KeyOrder order, int limit) {
        int sign = order == KeyOrder.EXPIRES_IN ? 1 : -1;
        return cache.with(
                "keys",
                cache.trees("keys").stream()
                        .sorted(Comparator.<Tree, Boolean>comparing(key -> !key.has(order.field()))
                                .thenComparingDouble(key -> sign * key.number(order.field()))
                                .thenComparingDouble(key -> -key.number("hits")))
                        .limit(limit)
                        .toList());
    }

    /**
     * Keys show only if every node would show them to the user. If one would not, all are asked again for fingerprints,
     * since a key that one node names and another does not could neither be merged nor stay hidden.
     */
    private Survey ask(Question question) {
        inspector.shareSecret();
        String secret = inspector.names().secretId();
        Survey survey = survey(question.by(question.viewer(), secret));
        if (survey.answers().stream().noneMatch(answer -> answer.flag(Responder.HIDES_KEYS))) {
            return survey;
        }
        KeyNames.requireAllowed(question.key(), false);
        return survey(question.by(Viewer.NOBODY, secret));
    }

    private Survey survey(Question question) {
        long now = inspector.caches().time().now();
        byte[] encoded = TreeCodec.encode(Tree.of(question))
                .orElseThrow(() -> RefusedRequestException.badRequest("The request is too long."));
        Peers peers = inspector.peers();
        Peers.Answers answers = peers == null
                ? new Peers.Answers(now, 1, true, List.of())
                : peers.ask(encoded).join();
        Overview.Node self = inspector.node();
        List<Member> members = new ArrayList<>(answers.peers().stream()
                .map(this::member)
                .filter(member -> member.hasAnswered() || !member.id().equals(self.id()))
                .toList());
        if (members.stream().noneMatch(member -> member.id().equals(self.id()))) {
            members.add(new Member(self.id(), self.process(), Status.ANSWERED, 0, responder.answer(question)));
        }
        members.sort(
                Comparator.<Member, Boolean>comparing(member -> !member.id().equals(self.id()))
                        .thenComparing(Member::id));
        return new Survey(
                members,
                answers.expected(),
                answers.reached(),
                inspector.caches().time().now() - answers.askedAt());
    }

    private Member member(Peers.Peer peer) {
        Status status = peer.status();
        Tree answer = EMPTY;
        if (status == Status.ANSWERED) {
            Optional<Tree> decoded = TreeCodec.decode(peer.answer());
            answer = decoded.orElse(EMPTY);
            status = decoded.isEmpty() || answer.has(Responder.PROBLEM) ? Status.UNREADABLE : status;
        }
        String process = answer.tree("overview").tree("node").text("process");
        if (!process.isEmpty()) {
            processes.put(peer.name(), process);
        }
        return new Member(
                peer.name(),
                processes.getIfPresent(peer.name()),
                status,
                peer.silence().toSeconds(),
                answer);
    }
}
