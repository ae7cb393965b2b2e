package io.stampede.bootstrap.selfcall;

import static io.stampede.bootstrap.selfcall.Origin.THIS;
import static io.stampede.bootstrap.selfcall.Origin.UNKNOWN;

import io.stampede.annotation.Operation;
import io.stampede.bootstrap.selfcall.MethodCode.Call;
import io.stampede.bootstrap.selfcall.MethodCode.Dispatch;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows {@code this} from one method of a bean, the <em>entrance</em>, through its helpers, lambdas and inner classes
 * to the annotated methods that are called on it. Each value is expressed as an argument of the entrance, or is unknown.
 */
final class CallTracer {

    /** A method is read again only with other arguments, or once more fields are known. */
    private record Visit(List<Origin> arguments, int knownFields) {}

    private final BeanClass bean;
    private final Executable entrance;
    private final @Nullable Operation caller;
    private final IdentityHashMap<MethodCode, Set<Visit>> visits = new IdentityHashMap<>();
    private final Map<Origin.Field, Origin> captured = new HashMap<>();
    private final List<SelfCall> found = new ArrayList<>();

    private CallTracer(BeanClass bean, Executable entrance) {
        this.bean = bean;
        this.entrance = entrance;
        caller = bean.operation(entrance);
    }

    /** A helper that nothing in the bean calls is an entrance too, as a private {@code @PostConstruct} method is. */
    static List<SelfCall> selfCallsOf(BeanClass bean) {
        List<SelfCall> found = new ArrayList<>();
        Set<MethodCode> reached = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Executable entrance : bean.entrances()) {
            MethodCode code = bean.code(entrance);
            if (code != null && !(bean.isHelper(entrance) && reached.contains(code))) {
                CallTracer tracer = new CallTracer(bean, entrance);
                tracer.visit(
                        code,
                        IntStream.rangeClosed(0, entrance.getParameterCount())
                                .<Origin>mapToObj(Origin.Argument::new)
                                .toList());
                reached.addAll(tracer.visits.keySet());
                found.addAll(tracer.found);
            }
        }
        return found;
    }

    private void visit(@Nullable MethodCode code, List<Origin> arguments) {
        if (code == null
                || !visits.computeIfAbsent(code, unused -> new HashSet<>())
                        .add(new Visit(arguments, captured.size()))) {
            return;
        }
        boolean inner = !bean.isOrExtends(code.owner());
        if (inner) {
            code.stores().forEach((field, stored) -> {
                if (resolve(stored, arguments) instanceof Origin.Argument known) {
                    captured.putIfAbsent(field, known);
                }
            });
        }
        for (Call call : code.calls()) {
            List<Origin> passed = new ArrayList<>();
            for (Origin argument : call.arguments()) {
                passed.add(resolve(argument, arguments));
            }
            if (call.dispatch() != Dispatch.STATIC && passed.indexOf(THIS) == 0) {
                callOnThis(call, passed);
            } else if (inner || passed.contains(THIS)) {
                handOver(call, passed);
            }
        }
    }

    private Origin resolve(Origin origin, List<Origin> arguments) {
        if (origin instanceof Origin.Argument argument) {
            return argument.index() < arguments.size() ? arguments.get(argument.index()) : UNKNOWN;
        }
        return origin instanceof Origin.Field field ? captured.getOrDefault(field, UNKNOWN) : UNKNOWN;
    }

    private void callOnThis(Call call, List<Origin> passed) {
        Method method = bean.resolve(call);
        Operation callee = method == null ? null : bean.operation(method);
        boolean exact = call.dispatch() == Dispatch.EXACT;
        // An override that calls its own super method is still inside the call that the proxy has seen.
        boolean ownSuper =
                exact && callee != null && caller != null && callee.method().equals(caller.method());
        if (callee != null && !ownSuper) {
            if (caller == null || !new Delegation(caller, callee, passed).losesNothing()) {
                found.add(new SelfCall(bean.describe(entrance), callee, call.place()));
            }
        } else if (exact) {
            visit(bean.code(call), passed);
        } else if (method != null && bean.isHelper(method)) {
            visit(bean.code(method), passed);
        }
    }

    /** Follows the bean into a static method, or into an object of an inner class, any of whose methods may then run. */
    private void handOver(Call call, List<Origin> passed) {
        if (call.dispatch() == Dispatch.STATIC) {
            if (bean.isOrExtends(call.owner()) || bean.encloses(call.owner())) {
                visit(bean.code(call), passed);
            }
        } else if (call.name().equals("<init>") && bean.encloses(call.owner()) && !bean.isOrExtends(call.owner())) {
            visit(bean.code(call), passed);
            for (MethodCode method : bean.methodsOf(call.owner()).values()) {
                if (!method.name().equals("<init>")) {
                    visit(method, List.of());
                }
            }
        }
    }
}
