from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TEST_DATA = ROOT / "test_data"
SHARED = ROOT.parent / "shared" / "data"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
