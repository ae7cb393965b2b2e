package io.stampede.adopt;

import io.stampede.annotation.Operation;
import io.stampede.context.LazyBean;
import io.stampede.engine.NamedCache;
import io.stampede.facade.TenantCheck;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheableOperation;

/**
 * Tells whether the application's caches can be adopted. The same checks stop start-up for a cache that is adopted, and
 * describe one that is not. No bean is scanned until a cache is adopted or somebody asks.
 */
public final class CacheSurvey {

    /**
     * A cache that has a {@code @Cacheable} method and is not adopted.
     *
     * @param methods all whose annotations name the cache
     * @param obstacles what would stop start-up if this cache and its companions were adopted, each with its fix
     * @param companions the other caches that must be adopted together with this one, or with one of those
     */
    public record Candidate(String name, List<String> methods, List<String> obstacles, List<String> companions) {}

    private final ConfigurableListableBeanFactory beans;
    private final AdoptedCaches adopted;
    private final boolean scopedByDefault;
    private final Supplier<List<Candidate>> candidates = new LazyBean<>(this::survey);

    public CacheSurvey(ConfigurableListableBeanFactory beans, AdoptedCaches adopted, boolean scopedByDefault) {
        this.beans = beans;
        this.adopted = adopted;
        this.scopedByDefault = scopedByDefault;
    }

    /** In order of name. The first call scans the beans. */
    public List<Candidate> candidates() {
        return candidates.get();
    }

    /** Throws the first obstacle of any adopted cache. The check for tenants runs later, for all caches at once. */
    public void requireAdoptable(Collection<NamedCache> open) {
        if (adopted.isEmpty()) {
            return;
        }
        CacheUses uses = new CacheUses(beans, adopted);
        for (String name : uses.names()) {
            boolean enabled = open.stream()
                    .noneMatch(cache ->
                            cache.name().equals(name) && !cache.policy().enabled());
            List<SetupException> obstacles =
                    adopted.contains(name) ? obstacles(name, Set.of(), uses, enabled) : List.of();
            if (!obstacles.isEmpty()) {
                throw obstacles.get(0);
            }
        }
    }

    private List<Candidate> survey() {
        CacheUses uses = new CacheUses(beans, adopted);
        return uses.names().stream()
                .filter(name -> !adopted.contains(name))
                .filter(name -> uses.methodsOf(name).stream()
                        .flatMap(method -> method.adopted(CacheableOperation.class).stream())
                        .anyMatch(cacheable -> cacheable.getCacheNames().contains(name)))
                .map(name -> candidate(name, uses))
                .toList();
    }

    private Candidate candidate(String name, CacheUses uses) {
        Set<String> together = withCompanions(name, uses);
        List<SetupException> obstacles = new ArrayList<>();
        together.forEach(each -> obstacles.addAll(obstacles(each, together, uses, true)));
        together.forEach(each -> MethodObstacles.attempt(() -> requireOwnProperties(each, uses), obstacles));
        if (scopedByDefault) {
            MethodObstacles.attempt(() -> TenantCheck.requireNoChooser(beans, List.copyOf(together)), obstacles);
        }
        return new Candidate(
                name,
                uses.methodsOf(name).stream().map(Operation::toString).toList(),
                obstacles.stream()
                        .map(obstacle -> obstacle.problem() + " " + obstacle.fix())
                        .distinct()
                        .toList(),
                together.stream().skip(1).sorted().toList());
    }

    private static void requireOwnProperties(String name, CacheUses uses) {
        List<String> alike = uses.names().stream()
                .filter(other -> Setting.relaxed(other).equals(Setting.relaxed(name)))
                .toList();
        if (alike.size() > 1) {
            throw new SetupException(
                    "No property can tell the caches " + alike + " apart: they differ only in case or punctuation.",
                    "Rename one of them.");
        }
    }

    /** The cache comes first. */
    private Set<String> withCompanions(String name, CacheUses uses) {
        Set<String> together = new LinkedHashSet<>(List.of(name));
        List<String> more = List.of(name);
        while (!more.isEmpty()) {
            more = more.stream()
                    .flatMap(each -> uses.methodsOf(each).stream())
                    .flatMap(method -> ifAdopted(together, method).companions().stream())
                    .toList();
            together.addAll(more);
        }
        return together;
    }

    /** @param assumed the caches that count as adopted, beside those that are */
    private List<SetupException> obstacles(String name, Set<String> assumed, CacheUses uses, boolean enabled) {
        List<SetupException> found = new ArrayList<>();
        for (String use : uses.jsr107Of(name)) {
            found.add(new SetupException(
                    use + " names cache '" + name + "', and Stampede does not take over JSR-107's annotations.",
                    "Use Spring's annotations there, or do not adopt the cache."));
        }
        List<Operation> methods = uses.methodsOf(name);
        if (!methods.isEmpty()) {
            MethodObstacles.attempt(new AspectObstacles(name, methods, enabled, adopted, beans)::check, found);
        }
        methods.forEach(method -> found.addAll(ifAdopted(assumed, method).all()));
        return found;
    }

    private MethodObstacles ifAdopted(Set<String> assumed, Operation method) {
        return new MethodObstacles(method, name -> assumed.contains(name) || adopted.contains(name), beans);
    }
}
