package io.stampede.spring.startup;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.MethodCode.CallSite;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.util.ClassUtils;

/** The calls in the bytecode of a class and of its supertypes, without those of the JDK and of frameworks. */
final class ClassCode {

    /** The calls that each method makes, under its name and descriptor. An override includes those of the original. */
    private final Map<String, List<CallSite>> calls = new HashMap<>();

    private final Set<String> ownClasses = new HashSet<>();
    private boolean readable = true;

    ClassCode(Class<?> type) {
        for (Class<?> each : SelfCall.ownSupertypes(ClassUtils.getUserClass(type))) {
            ClassFile file = ClassFile.of(each);
            readable &= file.instanceFields() != null;
            ownClasses.add(file.name());
            file.methods()
                    .forEach((method, code) -> calls.computeIfAbsent(method, unused -> new ArrayList<>())
                            .addAll(code.calls()));
        }
    }

    /** False if a class file is missing, as in a native image. */
    boolean isReadable() {
        return readable;
    }

    boolean declares(CallSite call) {
        return ownClasses.contains(call.owner());
    }

    /** The calls that these methods make, themselves or through their lambdas and the other methods of the class. */
    List<CallSite> callsOf(Predicate<String> nameAndDescriptor) {
        List<String> methods = new ArrayList<>(
                calls.keySet().stream().filter(nameAndDescriptor).toList());
        Set<String> seen = new HashSet<>(methods);
        List<CallSite> found = new ArrayList<>();
        for (int i = 0; i < methods.size(); i++) {
            for (CallSite call : calls.getOrDefault(methods.get(i), List.of())) {
                found.add(call);
                if (declares(call) && seen.add(methodOf(call))) {
                    methods.add(methodOf(call));
                }
            }
        }
        return found;
    }

    /** The call, and those that it leads to within the class. */
    List<CallSite> following(CallSite call) {
        List<CallSite> found = callsOf(method -> declares(call) && method.equals(methodOf(call)));
        found.add(call);
        return found;
    }

    static String methodOf(CallSite call) {
        return call.name() + call.descriptor();
    }
}
