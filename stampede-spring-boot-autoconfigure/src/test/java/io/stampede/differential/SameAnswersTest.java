package io.stampede.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.differential.Call.Target;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.store.Count;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.NamedCacheResolver;

/**
 * Makes the same generated calls, one at a time, on an application that Spring caches and on one whose caches are
 * adopted. Spring's answers are the expected ones. In {@code LEASE} the calls are spread over two nodes.
 *
 * <p>The beans avoid two differences that the reference lists. No key is put or evicted in the cache that mixes lists
 * with several arguments, and no {@code @CachePut} method evicts its own key through another method.
 *
 * <p>{@code -Ddifferential.seed} and {@code -Ddifferential.rounds} give other sequences, and more of them.
 */
@Slow
class SameAnswersTest extends FleetTest {

    private static final long SEED = Long.getLong("differential.seed", 1);
    private static final int ROUNDS = Integer.getInteger("differential.rounds", 2);
    private static final int CALLS = 30;
    private static final int MOST_DIFFERENCES = 5;

    private static final List<String> ADOPTED = List.of("a", "b", "lists", "numbers", "nothing", "byList", "shapes");
    private static final String NOT_ADOPTED = "spring";

    private static final List<Class<?>> BEANS = List.of(
            ReadingBeans.Keys.class,
            ReadingBeans.Reads.class,
            WritingBeans.Writes.class,
            WritingBeans.Combinations.class,
            TypedBeans.ReturnTypes.class,
            TypedBeans.Lists.class,
            TypedBeans.Numbers.class,
            InheritingBeans.Configured.class,
            InheritingBeans.WholeClass.class,
            InheritingBeans.Child.class,
            DirectUse.class);

    private static final List<Target> TARGETS = BEANS.stream()
            .flatMap(bean -> Stream.of(bean.getMethods())
                    .filter(method -> method.getDeclaringClass() != Object.class && !method.isBridge())
                    .map(method -> new Target(bean, method)))
            .sorted(Comparator.comparing(target -> target.method().getName()))
            .toList();

    /** Plain readers of each kind of key, which show what the other calls have done to the caches. */
    private static final List<Target> OBSERVERS = Stream.of(
                    "plain",
                    "plainInB",
                    "notAdopted",
                    "noArgument",
                    "twoArguments",
                    "byRecord",
                    "byList",
                    "shapedAsList",
                    "shapedAsArguments",
                    "shapedAsLong")
            .flatMap(name ->
                    TARGETS.stream().filter(target -> target.method().getName().equals(name)))
            .toList();

    @EnableCaching
    static class Caching {}

    private List<Node> spring;
    private List<Node> adopted;

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void adoptionChangesNoAnswer(Mode mode) throws Exception {
        start(mode);

        assertThat(differences(ROUNDS, MOST_DIFFERENCES)).as("seed " + SEED).isEmpty();
        for (String cache : ADOPTED) {
            assertThat(adopted.get(0).count(cache, Count.HIT))
                    .as("hits of " + cache)
                    .isPositive();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"stampede.caches.a.null-ttl=0", "stampede.caches.b.enabled=false"})
    void aCacheThatBehavesDifferentlyIsFoundOut(String property) throws Exception {
        start(Mode.LOCAL, property);

        assertThat(differences(1, 1)).hasSize(1);
    }

    private void start(Mode mode, String... properties) {
        Node plain = withBeans(app()).properties("stampede.enabled=false").start();
        spring = List.of(plain, plain);
        App adopting = withBeans(app(mode)).properties("stampede.defaults.ttl=1h");
        ADOPTED.forEach(cache -> adopting.properties("stampede.caches." + cache + ".adopt=true"));
        adopted = pair(adopting.properties(properties));
    }

    /** All nodes of the application share one source, and the entries of the cache that is not adopted. */
    private static App withBeans(App app) {
        CacheManager manager = new ConcurrentMapCacheManager();
        KeyGenerator lastArgument = (bean, method, arguments) -> Objects.toString(arguments[arguments.length - 1], "x");
        return app.with(Caching.class)
                .with(BEANS.toArray(Class<?>[]::new))
                .bean(Source.class, new Source())
                .prepared(context -> {
                    context.registerBean("cacheManager", CacheManager.class, () -> manager);
                    context.registerBean("lastArgument", KeyGenerator.class, () -> lastArgument);
                    context.registerBean(
                            "springOnly", CacheResolver.class, () -> new NamedCacheResolver(manager, NOT_ADOPTED));
                    context.getBeanFactory().registerSingleton("regions", new ArrayList<>(List.of("y")));
                });
    }

    /** In each round, every method is the subject of one sequence. Returns a shortest sequence for each difference. */
    private List<String> differences(int rounds, int most) throws Exception {
        Random random = new Random(SEED);
        Map<List<String>, String> found = new TreeMap<>(Comparator.comparing(Object::toString));
        for (int i = 0; i < rounds * TARGETS.size() && found.size() < most; i++) {
            List<Call> calls = sequence(TARGETS.get(i % TARGETS.size()), random);
            if (firstDifference(calls) != null) {
                List<Call> shortest = shrunk(calls);
                found.putIfAbsent(
                        shortest.stream()
                                .map(call -> call.target().method().getName())
                                .toList(),
                        "\n" + shortest + "\n    " + firstDifference(shortest));
            }
        }
        return List.copyOf(found.values());
    }

    /** A sequence uses only a few methods, so that each meets its own entries and those of the others. */
    private static List<Call> sequence(Target subject, Random random) {
        List<Target> siblings =
                TARGETS.stream().filter(each -> each.bean() == subject.bean()).toList();
        List<Target> few = List.of(
                subject,
                subject,
                subject,
                Call.pick(siblings, random),
                Call.pick(TARGETS, random),
                Call.pick(TARGETS, random),
                OBSERVERS.get(0),
                Call.pick(OBSERVERS, random));
        List<Call> calls = new ArrayList<>();
        for (int i = 0; i < CALLS; i++) {
            calls.add(Call.random(Call.pick(few, random), random));
            if (i == 0 || i == CALLS - 1) {
                OBSERVERS.forEach(observer -> calls.add(Call.random(observer, random)));
            }
        }
        return calls;
    }

    private List<Call> shrunk(List<Call> calls) throws Exception {
        List<Call> shortest = calls;
        for (int i = calls.size() - 1; i >= 0; i--) {
            List<Call> fewer = new ArrayList<>(shortest);
            fewer.remove(i);
            if (firstDifference(fewer) != null) {
                shortest = fewer;
            }
        }
        return shortest;
    }

    /** Null if all answers are the same. */
    private String firstDifference(List<Call> calls) throws Exception {
        empty(spring.get(0));
        empty(adopted.get(0));
        for (Call call : calls) {
            String expected = call.answer(spring);
            String actual = call.answer(adopted);
            if (!actual.equals(expected)) {
                return call + ": Spring " + expected + ", but the adopted cache " + actual;
            }
        }
        return null;
    }

    private static void empty(Node node) {
        CacheManager manager = node.bean(CacheManager.class);
        ADOPTED.forEach(cache -> manager.getCache(cache).invalidate());
        manager.getCache(NOT_ADOPTED).invalidate();
        node.bean(Source.class).reset();
    }
}
