package io.stampede.monitor.endpoint;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Count;
import io.stampede.core.store.Peers;
import io.stampede.core.store.Peers.Status;
import io.stampede.monitor.endpoint.Question.Viewer;
import io.stampede.monitor.endpoint.Survey.Member;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.monitor.stats.KeyOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/**
 * Makes every report that the endpoint and the page show. It puts a {@link Question} to the nodes, and merges their answers.
 * A request for one node is a question to a fleet of one, and so is any request without Redis. Nodes report only when they
 * are asked.
 */
public final class FleetInspector {

    private static final int SPARE_KEYS_ON_PAGE = 20;
    private static final Tree EMPTY = new Tree(Map.of());

    private final Inspector inspector;
    private final Responder responder;

    /** The process and port of each node that has answered, so that it can be named when it no longer does. */
    private final Cache<String, Tree> nodes =
            Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

    /** The caches that last had charts of their own. They seldom change, so the next page is asked for with them. */
    private volatile List<String> busiest = List.of();

    public FleetInspector(Inspector inspector, Supplier<List<OtherCache>> otherCaches) {
        this.inspector = inspector;
        responder = new Responder(inspector, otherCaches);
    }

    /** This node's answer to a question from any node. */
    public byte[] answer(byte[] question) {
        return responder.answer(question);
    }

    Tree overview(Scope scope, SecurityContext user) {
        Survey survey = ask(scope, Question.of(Question.OVERVIEW, viewerOf(user), List.of()));
        return survey.describe(survey.merged().tree("overview"));
    }

    Tree cache(Scope scope, String name, String key, KeyOrder order, int limit, SecurityContext user) {
        Question question = Question.of(Question.CACHE, viewerOf(user), List.of(name))
                .forKeys(key, order.field(), scope.keysOfEachNode(limit));
        KeyNames.requireAllowed(key, question.viewer().seesKeys());
        Survey survey = ask(scope, question);
        for (Tree answer : survey.answers()) {
            if (answer.has(Responder.REFUSED)) {
                throw RefusedRequestException.badRequest(answer.text(Responder.REFUSED));
            }
        }
        return survey.merged().tree("overview").trees("caches").stream()
                .findFirst()
                // One node has ranked its keys already, by figures that were not yet rounded.
                .map(cache -> scope == Scope.NODE ? cache : withFirstKeys(cache, order, limit))
                .map(survey::describe)
                .orElseThrow(() -> RefusedRequestException.notFound("No node that answered has a cache of that name."));
    }

    /** What the page draws for one node, or for all if none is named or it has not answered. */
    Tree page(@Nullable String node, SecurityContext user) {
        List<String> guess = busiest;
        Survey survey = askForPage(guess, user);
        Tree merged = survey.merged();
        List<String> found = Panel.busiest(merged.trees("peaks"));
        if (!found.equals(guess)) {
            busiest = found;
            survey = askForPage(found, user);
            merged = survey.merged();
        }
        Tree page = survey.members().stream()
                .filter(member -> member.hasAnswered() && member.id().equals(node))
                .findFirst()
                .map(member -> member.answer().with("picked", member.id()))
                .orElse(merged.with("panels", Panel.sorted(merged.trees("panels"))));
        return survey.describe(
                Survey.withCaches(page, cache -> withFirstKeys(cache, KeyOrder.RATE, Dashboard.HOT_KEYS)));
    }

    private Survey askForPage(List<String> apart, SecurityContext user) {
        return ask(
                Scope.FLEET,
                Question.of(Question.PAGE, viewerOf(user), apart)
                        .forKeys("", "", Dashboard.HOT_KEYS + SPARE_KEYS_ON_PAGE));
    }

    private Viewer viewerOf(SecurityContext user) {
        return inspector.visibility().describe(user);
    }

    /** Evicts the key with this fingerprint. If this node does not hold it, the nodes that do are asked to evict it. */
    void evict(NamedCache cache, String fingerprint) {
        inspector.shareSecret();
        if (responder.evict(cache, fingerprint)) {
            return;
        }
        Question question = Question.of(Question.EVICT, Viewer.NOBODY, List.of(cache.name()))
                .forKeys(fingerprint, "", 0)
                .once(UUID.randomUUID().toString());
        Survey survey = ask(Scope.FLEET, question);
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
    private Survey ask(Scope scope, Question question) {
        if (scope == Scope.FLEET || mayNameKeys(question)) {
            inspector.shareSecret();
        }
        String secret = inspector.names().secretId();
        Survey survey = survey(scope, question.by(question.viewer(), secret));
        if (survey.answers().stream().noneMatch(answer -> answer.flag(Responder.HIDES_KEYS))) {
            return survey;
        }
        KeyNames.requireAllowed(question.key(), false);
        return survey(scope, question.by(Viewer.NOBODY, secret));
    }

    /** An overview's only keys are the examples of changed values. Until there are some, it needs no secret from Redis. */
    private boolean mayNameKeys(Question question) {
        return !question.kind().equals(Question.OVERVIEW)
                || inspector.caches().all().stream()
                        .anyMatch(cache -> cache.counts().get(Count.REFRESH_CHANGED) > 0);
    }

    private Survey survey(Scope scope, Question question) {
        Peers peers = scope == Scope.FLEET ? inspector.peers() : null;
        Peers.PeerReplies answers = peers == null
                ? new Peers.PeerReplies(inspector.caches().time().now(), 1, true, List.of())
                : peers.ask(encode(question)).join();
        Overview.Node self = inspector.node();
        List<Member> members = new ArrayList<>(answers.peers().stream()
                .map(this::member)
                .filter(member -> member.hasAnswered() || !member.id().equals(self.id()))
                .toList());
        if (members.stream().noneMatch(member -> member.id().equals(self.id()))) {
            members.add(new Member(self.id(), Tree.of(self), Status.ANSWERED, 0, responder.answer(question)));
        }
        members.sort(
                Comparator.<Member, Boolean>comparing(member -> !member.id().equals(self.id()))
                        .thenComparing(Member::id));
        return new Survey(
                scope,
                members,
                answers.expected(),
                answers.reached(),
                inspector.caches().time().now() - answers.askedAt());
    }

    private static byte[] encode(Question question) {
        return TreeCodec.encode(Tree.of(question))
                .orElseThrow(() -> RefusedRequestException.badRequest("The request is too long."));
    }

    private Member member(Peers.Peer peer) {
        Status status = peer.status();
        Tree answer = EMPTY;
        if (status == Status.ANSWERED) {
            Optional<Tree> decoded = TreeCodec.decode(peer.answer());
            answer = decoded.orElse(EMPTY);
            status = decoded.isEmpty() || answer.has(Responder.PROBLEM) ? Status.UNREADABLE : status;
        }
        Tree node = answer.tree("overview").tree("node");
        if (node.has("process")) {
            nodes.put(peer.name(), node);
        }
        return new Member(
                peer.name(),
                Objects.requireNonNullElse(nodes.getIfPresent(peer.name()), EMPTY),
                status,
                peer.silence().toSeconds(),
                answer);
    }
}
