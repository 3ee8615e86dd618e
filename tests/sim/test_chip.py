"""The gate-level simulator, on cells that are written out here."""

import random

import pytest

from ecdsa_gw import DeviceError
from ecdsa_gw.sim.chip import ecp5, ice40
from ecdsa_gw.sim.chip.cells import Cell
from ecdsa_gw.sim.chip.circuit import AWAKE, BUFFER, INVERTER, Circuit, Input
from ecdsa_gw.sim.chip.gates import Simulator

CLOCK, IN, OUT = 2, 3, 4


def powered(circuit):
    circuit.drive([CLOCK, IN], Input())
    circuit.outputs["out"] = OUT
    return Simulator(circuit, CLOCK)


def of_ecp5(kind, parameters, circuit=None, **pins):
    circuit = circuit or Circuit()
    ecp5.add_cells(circuit, [Cell(kind, parameters, {name: [net] for name, net in pins.items()})])
    return powered(circuit)


def ring(*tables):
    circuit = Circuit()
    nets = [circuit.net() for _ in tables]
    for place, table in enumerate(tables):
        circuit.lut(table, [nets[place - 1]], nets[place])
    circuit.flip_flop(CLOCK, nets[0], OUT)
    return powered(circuit)


def test_only_a_ring_that_would_oscillate_gives_noise():
    simulator = ring(INVERTER, BUFFER, INVERTER, INVERTER)
    assert simulator.rings == 1
    assert 400 < sum(simulator.run(1000, OUT)) < 600
    with pytest.raises(DeviceError, match="loop of logic"):
        ring(INVERTER, BUFFER, INVERTER)


def test_a_wire_needs_exactly_one_driver():
    with pytest.raises(DeviceError, match="nothing drives"):
        powered(Circuit())
    circuit = Circuit()
    circuit.join(IN, OUT)
    with pytest.raises(DeviceError, match="two drivers"):
        circuit.join(CLOCK, OUT)


def test_an_ice40s_ram_is_blank_until_it_wakes_and_random_in_a_collision():
    circuit = Circuit()
    pins = {"RCLK": [CLOCK], "RE": [1], "RADDR": [0] * 11, "RDATA": [OUT, *range(10, 25)]}
    pins |= {"WCLK": [CLOCK], "WE": [IN], "WADDR": [0] * 11, "WDATA": [1] * 16}
    ice40.add_cells(circuit, [Cell("SB_RAM40_4K", {"INIT_0": 1}, pins)])
    simulator = powered(circuit)
    assert set(simulator.run(9, OUT)) == {0}
    simulator.set(AWAKE, 1)
    assert simulator.run(9, OUT) == b"\0" + b"\1" * 8
    simulator.set(IN, 1)
    assert set(simulator.run(40, OUT)) == {0, 1}


@pytest.mark.parametrize("width", [1, 2, 4])
def test_a_narrow_ecp5_ram_skips_the_ninth_bits(width):
    """Address pin 3 moves on by eight bits of data, and so by nine of the contents."""
    parameters = {"DATA_WIDTH_A": width, "INITVAL_00": 1 << 9}
    simulator = of_ecp5("DP16KD", parameters, CLKA=CLOCK, ADA3=IN, DOA0=OUT)
    assert simulator.run(2, OUT) == b"\0\0"
    simulator.set(IN, 1)
    assert simulator.run(2, OUT) == b"\0\1"


@pytest.mark.parametrize(
    ("width", "row", "bit", "address_pin", "output"),
    [
        (9, "00", 9 + 8, "ADB3", "DOB8"),
        (18, "00", 20 + 17, "ADB4", "DOB17"),
        (18, "20", 0, "ADB13", "DOB0"),
        (36, "00", 40 + 17, "ADB5", "DOA17"),
        (36, "01", 20, "ADB8", "DOB0"),
    ],
)
def test_an_ecp5_ram_starts_with_18_bits_of_every_20(width, row, bit, address_pin, output):
    """As Lattice's model of the ECP3's DP16KC lays its contents out."""
    parameters = {"DATA_WIDTH_A": width, "DATA_WIDTH_B": width, f"INITVAL_{row}": 1 << bit}
    simulator = of_ecp5("DP16KD", parameters, CLKB=CLOCK, **{address_pin: IN, output: OUT})
    assert simulator.run(2, OUT) == b"\0\0"
    simulator.set(IN, 1)
    assert simulator.run(2, OUT) == b"\0\1"


def test_an_ecp5_ram_port_holds_its_output_while_it_writes():
    """Neither the word that it replaces nor the new one shows, though both are 1."""
    parameters = {"DATA_WIDTH_A": 9, "INITVAL_00": 1 << 9}
    simulator = of_ecp5("DP16KD", parameters, CLKA=CLOCK, WEA=IN, ADA3=IN, DIA0=1, DOA0=OUT)
    assert simulator.run(2, OUT) == b"\0\0"
    simulator.set(IN, 1)
    assert set(simulator.run(40, OUT)) == {0}


# Width, lowest address pin, and byte enables: as in the netlists that Lattice's Diamond generates.
DIAMOND_WIRING = [(2, 1, 0), (4, 2, 0), (9, 3, 0), (18, 4, 2), (36, 5, 4)]


@pytest.mark.parametrize(("width", "lowest", "enables"), DIAMOND_WIRING)
def test_an_ecp5_ram_stores_words_when_it_is_wired_as_by_lattice(width, lowest, enables):
    circuit = Circuit()
    address, data, output = ([circuit.net() for _ in range(n)] for n in (14 - lowest, width, width))
    both_ports = [f"{port}{bit}" for port in "AB" for bit in range(18)]
    read_from = both_ports if width == 36 else both_ports[18:]
    pins = {"CLKA": CLOCK, "CLKB": CLOCK, "CEA": IN, "WEA": 1, "CEB": 1}
    pins |= {f"ADA{pin}": 1 for pin in range(enables)}
    pins |= {f"AD{port}{pin}": net for port in "AB" for pin, net in enumerate(address, lowest)}
    pins |= {f"DI{name}": net for name, net in zip(both_ports, data, strict=False)}
    pins |= {f"DO{name}": net for name, net in zip(read_from, output, strict=False)}
    circuit.drive([*address, *data], Input())
    circuit.outputs |= {f"bit{place}": net for place, net in enumerate(output)}
    circuit.join(0, OUT)
    parameters = {"DATA_WIDTH_A": width, "DATA_WIDTH_B": width}
    simulator = of_ecp5("DP16KD", parameters, circuit, **pins)

    def access(place, word=None):
        simulator.set(IN, int(word is not None))
        for nets, value in ((address, place), (data, word or 0)):
            for bit, net in enumerate(nets):
                simulator.set(net, value >> bit & 1)
        simulator.run(2, OUT)
        return sum(simulator.get(net) << bit for bit, net in enumerate(output))

    draw = random.Random(width).getrandbits
    words = [draw(width) for _ in range(1 << len(address))]
    for place, word in enumerate(words):
        access(place, word)
    assert [access(place) for place in range(len(words))] == words


@pytest.mark.parametrize(("signed", "top_bit"), [(0, b"\0"), (1, b"\1")])
def test_an_ecp5_multiplier_takes_each_operands_sign_from_a_pin(signed, top_bit):
    simulator = of_ecp5("MULT18X18D", {}, A17=1, SIGNEDA=signed, B0=1, P35=OUT)
    assert simulator.run(1, OUT) == top_bit


@pytest.mark.parametrize(
    ("kind", "parameters", "pins", "cause"),
    [
        ("DP16KD", {"REGMODE_A": "OUTREG"}, {}, "REGMODE_A = OUTREG"),
        ("DP16KD", {"CLKAMUX": "INV"}, {}, "CLKAMUX = INV"),
        ("DP16KD", {"CSDECODE_A": "0b001"}, {}, "CSDECODE_A"),
        ("DP16KD", {"INIT_DATA": "DYNAMIC"}, {}, "sets INIT_DATA"),
        ("DP16KD", {"INITVAL_00": "0x01"}, {}, "as text"),
        ("DP16KD", {"WRITEMODE_A": "WRITETHROUGH"}, {"WEA": IN}, "WRITETHROUGH"),
        ("DP16KD", {}, {"RSTA": IN}, "uses RSTA"),
        ("DP16KD", {}, {"CSA1": IN}, "uses CSA1"),
        ("DP16KD", {}, {"CLKB": IN}, "one clock"),
        ("MULT18X18D", {"REG_OUTPUT_CLK": "CLK0"}, {}, "sets REG_OUTPUT_CLK"),
        ("MULT18X18D", {}, {"SOURCEA": 1}, "uses SOURCEA"),
        ("ALU54B", {}, {}, "ALU54B"),
    ],
)
def test_what_is_not_modelled_is_refused(kind, parameters, pins, cause):
    with pytest.raises(DeviceError, match=cause):
        of_ecp5(kind, parameters, CLKA=CLOCK, DOA0=OUT, **pins)
