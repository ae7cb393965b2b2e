package io.stampede.differential;

import io.stampede.differential.Source.Outcome;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One generated call. Its arguments are made from two ids, of which there are so few that calls often share a key. */
record Call(Target target, String id, String other, Outcome outcome, int node, String tenant, Transaction transaction) {

    record Target(Class<?> bean, Method method) {

        private static final CacheOperationSource ANNOTATIONS = new AnnotationCacheOperationSource();

        /** The names of the methods that load or write without an annotation that says so. */
        private static final Pattern LOADS = Pattern.compile(".*(OrLoad|Then).*");

        private static final Pattern WRITES = Pattern.compile("(put|evict|clear|invalidate).*|.*Then.*");

        boolean loads() {
            return LOADS.matcher(method.getName()).matches()
                    || operations().anyMatch(CacheableOperation.class::isInstance);
        }

        boolean writes() {
            return WRITES.matcher(method.getName()).matches()
                    || !operations().allMatch(CacheableOperation.class::isInstance);
        }

        private Stream<CacheOperation> operations() {
            return Stream.ofNullable(ANNOTATIONS.getCacheOperations(method, bean))
                    .flatMap(Collection::stream);
        }

        boolean isAsynchronous() {
            return List.of(CompletableFuture.class, Mono.class, Flux.class).contains(method.getReturnType());
        }
    }

    /** Neighbouring calls with an equal one of these share a transaction. */
    record Transaction(int number, int node, boolean commits) {}

    private static final List<String> IDS = Arrays.asList("x", "x", "x", "y", "y", null);

    /** With a shared cache, Spring leaves open on which thread an asynchronous call goes on, so that has no context. */
    static Call random(Target target, Setup setup, Transaction transaction, Random random) {
        boolean hasContext = !setup.isShared() || !target.isAsynchronous();
        String tenant = hasContext && random.nextInt(3) == 0 ? "other" : null;
        int node = transaction == null ? random.nextInt(2) : transaction.node;
        Outcome outcome = random.nextBoolean() ? Outcome.VALUE : pick(List.of(Outcome.values()), random);
        return new Call(
                target, pick(IDS, random), pick(IDS, random), outcome, node, tenant, hasContext ? transaction : null);
    }

    static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** What the caller gets, and how many bodies have run so far. The count shows a hit where the result cannot. */
    String answer(List<Node> nodes) {
        return Tenant.as(tenant, () -> answerAsTenant(nodes));
    }

    private String answerAsTenant(List<Node> nodes) {
        Source source = nodes.get(node).bean(Source.class);
        source.willEndWith(outcome);
        String answer;
        try {
            ReflectionUtils.makeAccessible(target.method);
            answer = "returns " + awaited(target.method.invoke(nodes.get(node).bean(target.bean), arguments()));
        } catch (InvocationTargetException | ExecutionException e) {
            answer = "throws " + describe(e.getCause());
        } catch (Exception e) {
            throw new IllegalStateException(toString(), e);
        }
        return answer + " after " + source.reads() + " reads";
    }

    private Object[] arguments() {
        Class<?>[] types = target.method.getParameterTypes();
        Object[] arguments = new Object[types.length];
        Arrays.setAll(arguments, i -> argument(types[i], i == 0 ? id : other));
        return arguments;
    }

    private Object argument(Class<?> type, String text) {
        if (type == String[].class) {
            return other == null ? new String[] {id} : new String[] {id, other};
        }
        if (type == List.class) {
            return new ArrayList<>(Arrays.asList(id, other));
        }
        if (type == Bean.Query.class) {
            return new Bean.Query(id, other);
        }
        if (type == long.class || type == Long.class) {
            return (long) IDS.indexOf(text);
        }
        return text;
    }

    private static Object awaited(Object result) throws Exception {
        if (result instanceof Flux<?> flux) {
            return awaited(flux.collectList());
        }
        if (result instanceof Mono<?> mono) {
            return mono.toFuture().get(10, TimeUnit.SECONDS);
        }
        return result instanceof CompletableFuture<?> future ? future.get(10, TimeUnit.SECONDS) : result;
    }

    /** Messages are compared only for the source's exceptions, since Spring does not document its own. */
    private static String describe(Throwable thrown) {
        String message = String.valueOf(thrown.getMessage());
        return thrown.getClass().getSimpleName() + (message.matches("v\\d+") ? " " + message : "");
    }

    @Override
    public String toString() {
        return target.method.getName() + Arrays.deepToString(arguments()) + " on node " + node + " with " + outcome
                + (tenant == null ? "" : " as " + tenant) + (transaction == null ? "" : " in " + transaction);
    }
}
