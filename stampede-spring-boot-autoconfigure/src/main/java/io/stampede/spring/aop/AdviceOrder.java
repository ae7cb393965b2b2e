package io.stampede.spring.aop;

import io.stampede.core.policy.SetupException;
import io.stampede.spring.method.Operation;
import io.stampede.spring.transaction.RollbackMarker;
import io.stampede.spring.write.EvictingMethod;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.IntroductionAdvisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.MethodMatchers;

/**
 * Finds the cache's place among the advisors of one method. By default that is just inside the last one that must run
 * on hits. No order value could say so, because the transaction and all unordered aspects share the last one. The other
 * advisors keep their order among themselves, except that {@linkplain AdvisorKind#OBSERVER observers} move out of the
 * transaction.
 */
public final class AdviceOrder {

    private final Method method;
    private final Class<?> targetClass;
    private final boolean cached;

    /** They change which methods a pointcut matches. */
    private final List<Advisor> introductions = new ArrayList<>();

    /** The other advisors that apply to the method, from the outermost. */
    private final List<Advisor> advisors = new ArrayList<>();

    /** How many of them the proxy runs before it calls our advisor. */
    private int entry;

    /** How many of them are outside the cache. */
    private final int outside;

    public AdviceOrder(Advised proxy, Method method, Class<?> targetClass, @Nullable Operation operation) {
        cached = operation != null && operation.isCached();
        this.method = method;
        this.targetClass = targetClass;
        Advisor[] all = proxy.getAdvisors();
        for (Advisor advisor : all) {
            if (isOnlyIntroduction(advisor)) {
                introductions.add(advisor);
            }
        }
        boolean fixed = false;
        for (Advisor advisor : all) {
            if (advisor instanceof StampedeAdvisor ours) {
                entry = advisors.size();
                fixed = ours.hasExplicitOrder();
            } else if (!(advisor instanceof EvictionAdvisor)
                    && !isOnlyIntroduction(advisor)
                    && applies(advisor, proxy.isPreFiltered())) {
                advisors.add(advisor);
            }
        }
        if (cached && !fixed) {
            moveObserversOutOfTransaction();
        }
        outside = fixed ? entry : endOfLast(AdvisorKind::runsOnHits);
    }

    /** The order for the method that is being called. */
    static AdviceOrder of(MethodInvocation invocation) {
        Method method = invocation.getMethod();
        if (!(((ProxyMethodInvocation) invocation).getProxy() instanceof Advised proxy)) {
            throw new SetupException(
                    "The proxy for " + method + " is opaque, so Stampede cannot tell which aspects a hit would skip.",
                    "Do not set 'opaque' on the proxy.");
        }
        Object target = invocation.getThis();
        Class<?> targetClass = target == null ? method.getDeclaringClass() : target.getClass();
        return new AdviceOrder(proxy, method, targetClass, Operation.find(method, targetClass));
    }

    boolean isCached() {
        return cached;
    }

    /** Whether the method has an aspect that may run a transaction of which Spring's managers know nothing. */
    boolean hasAspectThatMayCommit() {
        return advisors.stream().anyMatch(advisor -> AdvisorKind.of(advisor) == AdvisorKind.UNKNOWN);
    }

    /** Otherwise {@code @Timed} or {@code @Validated} would draw the cache into the transaction. */
    private void moveObserversOutOfTransaction() {
        int pinned = endOfLast(kind -> kind.runsOnHits() && kind != AdvisorKind.OBSERVER);
        if (!hasTransaction(advisors.subList(0, pinned))) {
            advisors.subList(pinned, advisors.size())
                    .sort(Comparator.comparing(advisor -> AdvisorKind.of(advisor) != AdvisorKind.OBSERVER));
        }
    }

    /** The position after the last advisor of such a kind, and not before our own. */
    private int endOfLast(Predicate<AdvisorKind> kind) {
        int end = advisors.size();
        while (end > entry && !kind.test(AdvisorKind.of(advisors.get(end - 1)))) {
            end--;
        }
        return end;
    }

    private static boolean isOnlyIntroduction(Advisor advisor) {
        return advisor instanceof IntroductionAdvisor && !(advisor instanceof PointcutAdvisor);
    }

    private boolean applies(Advisor advisor, boolean classMatches) {
        return !(advisor instanceof PointcutAdvisor pointed)
                || ((classMatches || pointed.getPointcut().getClassFilter().matches(targetClass))
                        && MethodMatchers.matches(
                                pointed.getPointcut().getMethodMatcher(),
                                method,
                                targetClass,
                                !introductions.isEmpty()));
    }

    /** Refuses an explicit order under which hits would skip method security. */
    public void requireSecurityOutside() {
        if (advisors.stream().skip(outside).anyMatch(advisor -> AdvisorKind.of(advisor) == AdvisorKind.SECURITY)) {
            throw new SetupException(
                    "stampede.order puts method security inside the cache of " + this + ", so hits would skip it.",
                    "Remove stampede.order, or raise it above the order of method security.");
        }
    }

    /** An aspect that runs inside the method's transaction and so has drawn the cache in after it, if there is one. */
    @Nullable
    Class<?> aspectInsideTransaction() {
        return hasTransaction(advisors.subList(entry, outside))
                ? AdvisorKind.aspectClass(advisors.get(outside - 1))
                : null;
    }

    private static boolean hasTransaction(List<Advisor> some) {
        return some.stream().anyMatch(advisor -> AdvisorKind.of(advisor) == AdvisorKind.TRANSACTION);
    }

    /** What our advisor must call so that this interceptor runs at the cache's place. */
    MethodInterceptor place(MethodInterceptor interceptor) {
        List<Advisor> repeated = advisors.subList(0, outside).stream()
                .filter(advisor -> AdvisorKind.of(advisor).isRepeatedForLoad())
                .toList();
        List<Advisor> limits = advisors.subList(0, outside).stream()
                .filter(advisor -> cached && AdvisorKind.of(advisor) == AdvisorKind.LIMIT)
                .toList();
        MethodInterceptor innermost = interceptor instanceof EvictingMethod evicting ? evicting.resultRecorder() : null;
        if (outside == entry && repeated.isEmpty() && limits.isEmpty() && innermost == null) {
            return interceptor;
        }
        List<Advisor> rest = new ArrayList<>(advisors.subList(entry, advisors.size()));
        rest.add(outside - entry, new DefaultPointcutAdvisor(interceptor));
        if (cached && hasTransaction(repeated)) {
            rest.add(outside - entry + 1, new DefaultPointcutAdvisor(new RollbackMarker()));
        }
        if (innermost != null) {
            rest.add(new DefaultPointcutAdvisor(innermost));
        }
        return new AdviceChain(
                targetClass,
                interceptorsOf(rest),
                repeated.isEmpty() ? List.of() : interceptorsOf(repeated),
                limits.isEmpty() ? List.of() : interceptorsOf(limits),
                hasTransaction(repeated));
    }

    private List<Object> interceptorsOf(List<Advisor> some) {
        AdvisedSupport chain = new AdvisedSupport();
        chain.setPreFiltered(true);
        chain.addAdvisors(introductions);
        chain.addAdvisors(some);
        return chain.getInterceptorsAndDynamicInterceptionAdvice(method, targetClass);
    }

    @Override
    public String toString() {
        return targetClass.getName() + "." + method.getName();
    }
}
