package io.stampede.spring.call;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.MethodCode;
import io.stampede.objects.model.Supertypes;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Finds the classes whose static fields a cached method reads, as in {@code orElse(Defaults.GUEST)}, so that its values
 * keep those {@link Constants}. It follows the method's calls through the application's own classes, which are those
 * whose names begin like the bean's, such as {@code com.example}. A call to an interface leads to the beans behind it.
 *
 * <p>Cached methods share much of their code, and a search for beans looks at every bean. So neither is done twice. The
 * monitor covers what is remembered, and no bean is created inside it.
 */
final class ConstantsInUse {

    /** @param ownPrefix how the names of the application's own classes begin */
    private record CalledMethod(Class<?> target, String signature, String ownPrefix) {}

    private final ListableBeanFactory beans;
    private final Set<CalledMethod> seen = new HashSet<>();
    private final Deque<CalledMethod> unread = new ArrayDeque<>();
    private final Map<Class<?>, List<Class<?>>> implementations = new HashMap<>();

    ConstantsInUse(ListableBeanFactory beans) {
        this.beans = beans;
    }

    synchronized void register(Operation operation) {
        Class<?> bean = operation.owner();
        String signature = operation.method().getName() + Type.getMethodDescriptor(operation.method());
        add(bean, signature, bean.getPackageName().replaceFirst("^([^.]+\\.[^.]+).*", "$1"));
        while (!unread.isEmpty()) {
            CalledMethod method = unread.remove();
            MethodCode code = ClassFile.of(method.target).methods().get(method.signature);
            if (code != null) {
                read(code, method);
            }
        }
    }

    private void read(MethodCode code, CalledMethod method) {
        for (MethodCode.Instruction instruction : code.instructions()) {
            if (instruction.opcode() == Opcodes.GETSTATIC) {
                load(instruction.owner(), method.target).forEach(Constants::addHolder);
            }
        }
        for (MethodCode.CallSite call : code.calls()) {
            if (call.owner().replace('/', '.').startsWith(method.ownPrefix)) {
                load(call.owner(), method.target)
                        .flatMap(type -> implementations.computeIfAbsent(type, this::withImplementations).stream())
                        .forEach(target -> add(target, call.name() + call.descriptor(), method.ownPrefix));
            }
        }
    }

    /** The method may be inherited, so each supertype is searched for it. */
    private void add(Class<?> target, String signature, String ownPrefix) {
        Supertypes.of(target)
                .filter(type -> !ClassInfo.isJdk(type) && !Operation.isFrameworkClass(type))
                .map(type -> new CalledMethod(type, signature, ownPrefix))
                .filter(seen::add)
                .forEach(unread::add);
    }

    private List<Class<?>> withImplementations(Class<?> type) {
        List<Class<?>> types = new ArrayList<>(List.of(type));
        if (Modifier.isAbstract(type.getModifiers())) {
            for (String name : beans.getBeanNamesForType(type, true, false)) {
                types.add(Objects.requireNonNullElse(beans.getType(name, false), type));
            }
        }
        return types;
    }

    /** Loading runs no static initializer. */
    private static Stream<Class<?>> load(String internalName, Class<?> user) {
        try {
            return Stream.of(ClassUtils.forName(internalName.replace('/', '.'), user.getClassLoader()));
        } catch (ClassNotFoundException | LinkageError e) {
            return Stream.empty(); // it belongs to an optional library that is absent
        }
    }
}
