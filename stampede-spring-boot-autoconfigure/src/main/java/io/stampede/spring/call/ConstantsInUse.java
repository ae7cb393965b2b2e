package io.stampede.spring.call;

import io.stampede.objects.model.Constants;
import io.stampede.objects.model.MethodCode.Instruction;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReachableCode;
import io.stampede.spring.method.ReachableCode.Reached;
import java.util.HashMap;
import java.util.Map;
import org.springframework.asm.Opcodes;

/**
 * Finds the classes whose static fields a cached method reads, as in {@code orElse(Defaults.GUEST)}, so that its values
 * keep those {@link Constants}. It follows the method's calls through the application's own classes, which are those
 * whose names begin like the bean's, such as {@code com.example}.
 *
 * <p>Cached methods share much of their code, so none is searched twice. The monitor covers what is remembered.
 */
final class ConstantsInUse {

    private final BeanIndex beans;
    private final Map<String, ReachableCode> byOwnPackages = new HashMap<>();

    ConstantsInUse(BeanIndex beans) {
        this.beans = beans;
    }

    synchronized void register(Operation operation) {
        ReachableCode code = byOwnPackages.computeIfAbsent(
                ReachableCode.ownPackages(operation.owner()).replace('.', '/'),
                own -> new ReachableCode(beans, (caller, call) -> call.owner().startsWith(own)));
        for (Reached method : code.from(operation.owner(), ReachableCode.signatureOf(operation.method())::equals)) {
            for (Instruction instruction : method.code().instructions()) {
                if (instruction.opcode() == Opcodes.GETSTATIC) {
                    Constants.addHolder(ReachableCode.load(instruction.owner(), method.type()));
                }
            }
        }
    }
}
