package io.stampede.bootstrap.selfcall;

import static io.stampede.bootstrap.selfcall.Origin.UNKNOWN;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.asm.Opcodes;

/** The origins of the local variables and operands at one point in a method. A long or a double takes two slots. */
final class Frame {

    /** The slots that each conversion from {@code I2L} to {@code I2S} pops, and that it pushes. */
    private static final String CONVERSION_POPS = "111222111222111";

    private static final String CONVERSION_PUSHES = "212112122121111";

    private final Map<Integer, Origin> locals = new HashMap<>();
    private final List<Origin> stack = new ArrayList<>();

    Frame copy() {
        Frame copy = new Frame();
        copy.locals.putAll(locals);
        copy.stack.addAll(stack);
        return copy;
    }

    /** The frame in which an exception handler starts. */
    Frame caught() {
        Frame caught = copy();
        caught.stack.clear();
        caught.push(UNKNOWN, 1);
        return caught;
    }

    /** Forgets each origin that another path to this point does not share. */
    Frame merge(Frame other) {
        locals.entrySet().retainAll(other.locals.entrySet());
        for (int i = 0; i < stack.size(); i++) {
            if (i >= other.stack.size() || !stack.get(i).equals(other.stack.get(i))) {
                stack.set(i, UNKNOWN);
            }
        }
        return this;
    }

    Origin local(int slot) {
        return locals.getOrDefault(slot, UNKNOWN);
    }

    void setLocal(int slot, Origin origin) {
        locals.put(slot, origin);
    }

    void push(Origin origin, int slots) {
        stack.addAll(Collections.nCopies(slots, origin));
    }

    Origin pop(int slots) {
        Origin origin = UNKNOWN;
        for (int i = 0; i < slots && !stack.isEmpty(); i++) {
            origin = stack.remove(stack.size() - 1);
        }
        return origin;
    }

    void replace(int popped, int pushed) {
        pop(popped);
        push(UNKNOWN, pushed);
    }

    /** Runs an instruction that has no operand in the code, and neither returns nor throws. */
    void execute(int opcode) {
        // Arithmetic opcodes alternate between the types of one slot and those of two.
        int width = 1 + opcode % 2;
        switch (opcode) {
            case Opcodes.NOP -> {}
            case Opcodes.LCONST_0, Opcodes.LCONST_1, Opcodes.DCONST_0, Opcodes.DCONST_1 -> replace(0, 2);
            case Opcodes.LALOAD, Opcodes.DALOAD -> replace(2, 2);
            case Opcodes.LASTORE, Opcodes.DASTORE -> pop(4);
            case Opcodes.POP, Opcodes.MONITORENTER, Opcodes.MONITOREXIT -> pop(1);
            case Opcodes.POP2 -> pop(2);
            case Opcodes.DUP, Opcodes.DUP_X1, Opcodes.DUP_X2 -> duplicate(1, opcode - Opcodes.DUP);
            case Opcodes.DUP2, Opcodes.DUP2_X1, Opcodes.DUP2_X2 -> duplicate(2, opcode - Opcodes.DUP2);
            case Opcodes.SWAP -> Collections.swap(stack, stack.size() - 1, stack.size() - 2);
            case Opcodes.LCMP, Opcodes.DCMPL, Opcodes.DCMPG -> replace(4, 1);
            case Opcodes.FCMPL, Opcodes.FCMPG -> replace(2, 1);
            case Opcodes.ARRAYLENGTH -> replace(1, 1);
            default -> {
                if (opcode <= Opcodes.FCONST_2) {
                    replace(0, 1);
                } else if (opcode <= Opcodes.SALOAD) {
                    replace(2, 1);
                } else if (opcode <= Opcodes.SASTORE) {
                    pop(3);
                } else if (opcode >= Opcodes.I2L) {
                    int conversion = opcode - Opcodes.I2L;
                    replace(CONVERSION_POPS.charAt(conversion) - '0', CONVERSION_PUSHES.charAt(conversion) - '0');
                } else if (opcode >= Opcodes.INEG && opcode <= Opcodes.DNEG) {
                    replace(width, width);
                } else if (opcode >= Opcodes.ISHL && opcode <= Opcodes.LUSHR) {
                    replace(width + 1, width);
                } else {
                    replace(2 * width, width);
                }
            }
        }
    }

    private void duplicate(int slots, int skipped) {
        int top = stack.size() - slots;
        stack.addAll(top - skipped, List.copyOf(stack.subList(top, stack.size())));
    }
}
